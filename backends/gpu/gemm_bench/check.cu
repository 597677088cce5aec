#include "backends/gpu/gemm_bench/check.hpp"
#include "backends/gpu/gemm_check.cuh"

namespace matdyno::gpu {

int tallies_per_block() { return check_threads; }

void launch_check(const GemmProblem& problem, const GemmOperands& operands,
                  const GemmTolerance& tolerance, GemmTally* tallies, int blocks, Stream stream) {
  const auto kernel =
      problem.input == Type::fp64 ? gemm_check_kernel<true> : gemm_check_kernel<false>;
  launch(kernel, blocks, check_threads, 0, stream, problem, operands, tolerance,
         high_part_rounder(problem.k), tallies);
  require_launched();
}

}  // namespace matdyno::gpu
