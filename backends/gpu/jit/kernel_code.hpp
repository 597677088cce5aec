#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace matdyno::gpu {

/// Opcodes with their modifiers ("HMMA.16816.F32"), and how often each stands in some code.
using Opcodes = std::map<std::string, int>;

struct KernelCode {
  Opcodes all;     ///< The kernel with its subroutines, each instruction once.
  Opcodes loop;    ///< Its longest loop between readings of the clock, or else of all.
  Opcodes called;  ///< The subroutines of that loop, once for each call.

  bool operator==(const KernelCode&) const = default;
};

struct Operation {
  std::string_view opcode;
  std::string_view destination;  ///< The label of a branch or call.
  bool branches = false;
  bool ends_kernel = false;
  bool reads_clock = false;
};

/// One kernel's disassembly, which must outlive this.
struct Disassembly {
  std::vector<Operation> operations;
  std::map<std::string_view, std::size_t> labels;  ///< The index of the operation after each.

  /// See `KernelCode::loop`.
  [[nodiscard]] std::span<const Operation> timed_loop() const;
};

}  // namespace matdyno::gpu
