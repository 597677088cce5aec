#pragma once

#include <string>

#include "backends/gpu/jit/toolchain.hpp"
#include "backends/hip/instr/catalogue.hpp"

// HIP C++ for hiprtc.

namespace matdyno::hip {

/// What every generated source starts with: its options, `lanes`, and amd_prelude.cuh.
std::string common_prelude(Generation generation, int lanes);

/// Defines the struct `name`, with the operand types `A`, `B` and `Sums` and the row's instruction
/// as `issue`. Not for rocWMMA.
std::string instruction_source(const Row& row, const std::string& name);

/// `ilp` chains of a supported row. Throws `Unsupported` if they need too many registers.
gpu::ProbeKernel probe_kernel(const Row& row, int ilp);

}  // namespace matdyno::hip
