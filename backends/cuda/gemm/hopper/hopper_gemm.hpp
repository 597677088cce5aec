#pragma once

#include <memory>
#include <optional>

#include "backends/cuda/gemm/hopper/gemv_plan.hpp"
#include "backends/cuda/gemm/hopper/plan.hpp"
#include "backends/cuda/gemm/standby.hpp"

namespace matdyno::cuda::hopper {

/// Nothing unless the current device is a Hopper GPU.
std::optional<Hardware> current_hardware();

/// Whether the kernel can read the operands that the plan does not repack, at these addresses.
bool accepts(const Plan& plan, const GemmOperands& operands);
bool accepts(const GemvPlan& plan, const GemmOperands& operands);

/// Its `launch` takes the operands that the plan `accepts`.
std::unique_ptr<StandbyGemm> make_gemm(const GemmProblem& problem, const Plan& plan);
std::unique_ptr<StandbyGemm> make_gemm(const GemmProblem& problem, const GemvPlan& plan);

}  // namespace matdyno::cuda::hopper
