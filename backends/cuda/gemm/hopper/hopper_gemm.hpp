#pragma once

#include <memory>
#include <optional>

#include "backends/cuda/gemm/hopper/plan.hpp"
#include "matdyno/cuda_gemm.hpp"

namespace matdyno::cuda::hopper {

/// Nothing unless the current device is a Hopper GPU.
std::optional<Hardware> current_hardware();

/// Whether TMA can read the operands that the plan does not repack, at these addresses.
bool accepts(const Plan& plan, const GemmOperands& operands);

/// Its `launch` takes the operands that the plan `accepts`.
std::unique_ptr<Gemm> make_gemm(const GemmProblem& problem, const Plan& plan);

}  // namespace matdyno::cuda::hopper
