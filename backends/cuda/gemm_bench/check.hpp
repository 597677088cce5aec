#pragma once

#include <cuda_runtime_api.h>

#include "suites/gemm/check.hpp"

namespace matdyno::cuda {

int tallies_per_block();

void launch_check(const GemmProblem& problem, const GemmOperands& operands,
                  const GemmTolerance& tolerance, GemmTally* tallies, int blocks,
                  cudaStream_t stream);

}  // namespace matdyno::cuda
