#include "backends/cuda/gemm/hopper/layer/layer.cuh"

namespace matdyno::cuda::hopper {

template const void* find_layer_kernel<Math::int8>(Tile, bool);
template const void* find_layer_kernel<Math::int8_promoted>(Tile, bool);

}  // namespace matdyno::cuda::hopper
