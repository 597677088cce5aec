#pragma once

#include <vector>

#include "backends/cuda/gemm/hopper/plan.hpp"

namespace matdyno::cuda::hopper {

/// How long a launch should take when others come before and after it on the stream.
double estimate_seconds(const GemmProblem& problem, const Plan& plan, const Hardware& hardware);

/// The plans that can solve the problem, fastest first.
std::vector<Plan> rank_plans(const GemmProblem& problem, const Hardware& hardware);

}  // namespace matdyno::cuda::hopper
