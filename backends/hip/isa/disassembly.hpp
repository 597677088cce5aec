#pragma once

#include <map>
#include <string>
#include <string_view>

#include "backends/gpu/jit/kernel_code.hpp"

namespace matdyno::hip {

/// Cuts what `llvm-objdump --disassemble --symbolize-operands` printed into each kernel's lines, by
/// symbol. Encodings and the padding after a kernel are left out.
std::map<std::string, std::string> split_kernels(std::string_view listing);

/// Reads one kernel's lines. Opcodes lose the endings `_e32` and `_e64`.
gpu::KernelCode analyse_kernel(std::string_view lines);

/// How many of `opcodes` start with `prefix`.
int count_starting(const gpu::Opcodes& opcodes, std::string_view prefix);

/// Throws `Unsupported` if the kernel spills, or unless its loop has `opcode` exactly so often.
void require_loop(const gpu::KernelCode& code, const std::string& opcode, int count);

/// For kernels that use no buffer instructions of their own: gfx908 and gfx90a spill with those.
void require_no_spills(const gpu::KernelCode& code);

}  // namespace matdyno::hip
