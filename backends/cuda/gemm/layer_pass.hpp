#pragma once

#include <cuda_runtime_api.h>

#include "backends/gpu/gemm/tiled_args.hpp"

// Where D is as wide as the sums, any plain kernel can leave them there, and a pass over D then
// adds the bias and activates them.
namespace matdyno::cuda {

constexpr bool can_end_in_pass(const GemmProblem& p) {
  return !is_plain(p) && size_of(p.output) >= 4 && p.scaling == Scaling::none && p.groups == 0 &&
         p.activation != Activation::swiglu && 1.0 * p.batch * p.m * p.n < 1U << 30U;
}

constexpr GemmProblem before_pass(GemmProblem problem) {
  problem.bias = false;
  problem.activation = Activation::none;
  return problem;
}

void launch_pass(const GemmProblem& problem, const GemmOperands& operands,
                 const gpu::Condition& condition, cudaStream_t stream);

}  // namespace matdyno::cuda
