#pragma once

#include "backends/gpu/pool/plan.hpp"

namespace matdyno::gpu {

/// The kernel for one of `pool_variants(geometry)`, as `cudaLaunchKernel` and `hipLaunchKernel`
/// take it. Its one argument is a `PoolArgs`.
const void* pool_kernel_for(const PoolGeometry& geometry, PoolVariant variant);

}  // namespace matdyno::gpu
