#pragma once

#include <map>
#include <string>
#include <string_view>

namespace matdyno::cuda {

/// Opcodes with their modifiers ("HMMA.16816.F32"), and how often each stands in some code.
using Opcodes = std::map<std::string, int>;

/// How many of `opcodes` are `wanted`: the same mnemonic, with at least its modifiers. So "HFMA2"
/// counts HFMA2.MMA too.
int count_matching(const Opcodes& opcodes, std::string_view wanted);

struct KernelCode {
  Opcodes all;     ///< The kernel with its subroutines, each instruction once.
  Opcodes loop;    ///< Its longest loop between readings of the clock, or else of all.
  Opcodes called;  ///< The subroutines of that loop, once for each call.

  [[nodiscard]] bool spills() const { return count_matching(all, "STL") > 0; }
  bool operator==(const KernelCode&) const = default;
};

/// The SASS of a cubin, by nvdisasm. Throws `Unsupported` where that program is missing.
std::string disassemble(std::string_view cubin);

[[nodiscard]] bool has_disassembler();

/// Cuts what `disassemble` returned into each kernel's lines, by kernel name.
std::map<std::string, std::string> split_kernels(std::string_view sass);

/// Reads one kernel's lines.
KernelCode analyse_kernel(std::string_view sass);

}  // namespace matdyno::cuda
