#pragma once

#include "backends/gpu/runtime.hpp"
#include "suites/gemm/check.hpp"

namespace matdyno::gpu {

int tallies_per_block();

void launch_check(const GemmProblem& problem, const GemmOperands& operands,
                  const GemmTolerance& tolerance, GemmTally* tallies, int blocks, Stream stream);

}  // namespace matdyno::gpu
