#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "backends/cuda/gemm/hopper/layer/params.hpp"
#include "backends/cuda/gemm/hopper/tile.hpp"

// The host's way into the compiled kernels of layers.
namespace matdyno::cuda::hopper {

/// The kernel takes one `LayerParams`. Each `M` is instantiated in a file under instances/.
template <Math M>
const void* find_layer_kernel(Tile tile, bool is_short);

/// Call it before `list_group_tiles`, on the same device.
void load_group_kernel();

void list_group_tiles(const std::int32_t* group_rows, const GroupCut& cut, const GroupTiles& tiles,
                      cudaStream_t stream);

}  // namespace matdyno::cuda::hopper
