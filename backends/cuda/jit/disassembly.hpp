#pragma once

#include <map>
#include <string>
#include <string_view>

#include "backends/gpu/jit/kernel_code.hpp"

namespace matdyno::cuda {

using gpu::KernelCode;
using gpu::Opcodes;

/// How many of `opcodes` are `wanted`: the same mnemonic, with at least its modifiers. So "HFMA2"
/// counts HFMA2.MMA too.
int count_matching(const Opcodes& opcodes, std::string_view wanted);

inline bool spills(const KernelCode& code) { return count_matching(code.all, "STL") > 0; }

/// The SASS of a cubin, by nvdisasm. Throws `Unsupported` where that program is missing.
std::string disassemble(std::string_view cubin);

[[nodiscard]] bool has_disassembler();

/// Cuts what `disassemble` returned into each kernel's lines, by kernel name.
std::map<std::string, std::string> split_kernels(std::string_view sass);

/// Reads one kernel's lines.
KernelCode analyse_kernel(std::string_view sass);

}  // namespace matdyno::cuda
