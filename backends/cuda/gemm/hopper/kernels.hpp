#pragma once

#include <cuda_runtime_api.h>

#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/hopper/tile.hpp"
#include "backends/gpu/gemm/tiled_args.hpp"

// The host's way into the compiled kernels.
namespace matdyno::cuda::hopper {

/// The kernel takes one `Params`. Each `M` is instantiated in a file under instances/.
template <Math M>
const void* find_kernel(Tile tile, bool is_short);

/// Partial products, one layer for each batch entry and split. Rows are padded to four sums.
struct Partials {
  const void* sums = nullptr;
  Type type = Type::fp32;
  Strides strides;
  int splits = 1;
  int batch = 1;
  const std::uint32_t* wanted = nullptr;  ///< See `Params`.
};

/// Call it before `reduce`, on the same device.
void load_reduce_kernel(Type sum_type, bool is_layer);

/// Adds up the splits in a fixed order, applies the `layer` if it exists, and stores the result.
void reduce(const Partials& partials, const gpu::TiledLayer& layer, const Output& output,
            cudaStream_t stream);

}  // namespace matdyno::cuda::hopper
