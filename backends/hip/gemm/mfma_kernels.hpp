#pragma once

#include <string_view>
#include <vector>

#include "backends/gpu/gemm/tiled_args.hpp"

namespace matdyno::hip {

/// Each solves every valid problem of `input`. None where `arch` has no MFMA for it. Sums that
/// were asked for in fp16 are kept in fp32, and without an instruction of its own tf32 is
/// multiplied as fp32.
std::vector<gpu::TiledKernel> mfma_kernels(Type input, std::string_view arch);

}  // namespace matdyno::hip
