#include "backends/cuda/gemm/hopper/layer/layer.cuh"

namespace matdyno::cuda::hopper {

template const void* find_layer_kernel<Math::bf16>(Tile, bool);

}  // namespace matdyno::cuda::hopper
