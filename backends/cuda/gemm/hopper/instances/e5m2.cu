#include "backends/cuda/gemm/hopper/find_kernel.cuh"

namespace matdyno::cuda::hopper {

template const void* find_kernel<Math::e5m2>(Tile);
template const void* find_kernel<Math::e5m2_promoted>(Tile);

}  // namespace matdyno::cuda::hopper
