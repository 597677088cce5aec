#pragma once

#include <cuda_runtime_api.h>

#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/hopper/tile.hpp"

// The host's way into the compiled kernels.
namespace matdyno::cuda::hopper {

/// The kernel takes one `Params`. Each `M` is instantiated in a file under instances/.
template <Math M>
const void* find_kernel(Tile tile, bool is_short);

/// Partial products, one layer for each batch entry and split. Rows are padded to four sums.
struct Partials {
  const void* sums = nullptr;
  Strides strides;
  int splits = 1;
  int batch = 1;
  const std::uint32_t* wanted = nullptr;  ///< See `Params`.
};

/// Call it before `reduce`, on the same device.
void load_reduce_kernel(Type output);

/// Adds up the splits in a fixed order and stores the result.
void reduce(const Partials& partials, const Output& output, cudaStream_t stream);

}  // namespace matdyno::cuda::hopper
