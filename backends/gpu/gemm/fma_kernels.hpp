#pragma once

#include <vector>

#include "backends/gpu/gemm/tiled_args.hpp"

namespace matdyno::gpu {

/// The plain-FMA kernels for `input`. Each solves every valid problem of that type. tf32 is
/// multiplied as fp32, and sums that were asked for in fp16 are kept in fp32.
std::vector<TiledKernel> fma_kernels(Type input);

}  // namespace matdyno::gpu
