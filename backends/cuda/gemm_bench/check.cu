#include "backends/cuda/gemm/status.hpp"
#include "backends/cuda/gemm_bench/check.hpp"
#include "backends/gpu/gemm_check.cuh"

namespace matdyno::cuda {

int tallies_per_block() { return gpu::check_threads; }

void launch_check(const GemmProblem& problem, const GemmOperands& operands,
                  const GemmTolerance& tolerance, GemmTally* tallies, int blocks,
                  cudaStream_t stream) {
  const auto kernel =
      problem.input == Type::fp64 ? gpu::gemm_check_kernel<true> : gpu::gemm_check_kernel<false>;
  kernel<<<blocks, gpu::check_threads, 0, stream>>>(problem, operands, tolerance,
                                                    high_part_rounder(problem.k), tallies);
  require_success(cudaGetLastError(), "launch the check");
}

}  // namespace matdyno::cuda
