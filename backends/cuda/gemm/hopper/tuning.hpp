#pragma once

#include "backends/cuda/gemm/hopper/plan.hpp"

namespace matdyno::cuda::hopper {

/// The parts of a cluster are added in the stages. See `join_parts`.
int stages_to_join(const Plan& plan);

/// Sets the plan's `Tuning`, shared memory, cache policies and prefetches. None changes the result.
void tune(Plan& plan, const GemmProblem& problem, const Hardware& hardware);

}  // namespace matdyno::cuda::hopper
