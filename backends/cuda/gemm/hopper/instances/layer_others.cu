#include "backends/cuda/gemm/hopper/layer/layer.cuh"

namespace matdyno::cuda::hopper {

template const void* find_layer_kernel<Math::fp16_narrow>(Tile, bool);
template const void* find_layer_kernel<Math::tf32>(Tile, bool);
template const void* find_layer_kernel<Math::e5m2>(Tile, bool);
template const void* find_layer_kernel<Math::e5m2_promoted>(Tile, bool);

}  // namespace matdyno::cuda::hopper
