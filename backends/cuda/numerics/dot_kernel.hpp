#pragma once

#include <string>

#include "backends/cuda/instr/catalogue.hpp"
#include "backends/gpu/numerics/dot_operands.hpp"

namespace matdyno::cuda {

/// Why the row's arithmetic cannot be examined on any target; empty if it can.
std::string why_opaque(const Row& row);

// For a row that is not opaque: see backends/gpu/numerics/dot_operands.hpp.

gpu::DotLayout dot_layout(const Row& row);
std::string dot_kernel_source(const Row& row);

}  // namespace matdyno::cuda
