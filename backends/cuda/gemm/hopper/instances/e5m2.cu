#include "backends/cuda/gemm/hopper/find_kernel.cuh"

namespace matdyno::cuda::hopper {

template const void* find_kernel<Math::e5m2>(Tile, bool);
template const void* find_kernel<Math::e5m2_promoted>(Tile, bool);

}  // namespace matdyno::cuda::hopper
