#pragma once

#include <vector>

#include "backends/gpu/gemm/tiled_args.hpp"

namespace matdyno::cuda::portable {

/// The oldest target with an `mma` for `input`, as in 80 for sm_80. Kernels that were compiled for
/// an older one only trap.
constexpr int first_mma_arch(Type input) {
  if (input == Type::fp16 || input == Type::int8) return 75;
  return is_fp8(input) ? 89 : 80;
}

/// The `mma` kernels for the types and layout of `problem`; none for fp32.
std::vector<gpu::TiledKernel> mma_kernels(const GemmProblem& problem);

}  // namespace matdyno::cuda::portable
