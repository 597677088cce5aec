#include "backends/cuda/gemm/hopper/layer/layer.cuh"

namespace matdyno::cuda::hopper {

template const void* find_layer_kernel<Math::e4m3_promoted>(Tile, bool);

}  // namespace matdyno::cuda::hopper
