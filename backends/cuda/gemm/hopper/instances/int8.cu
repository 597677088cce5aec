#include "backends/cuda/gemm/hopper/kernel.cuh"

namespace matdyno::cuda::hopper {

template const void* find_kernel<Math::int8>(Tile);

}  // namespace matdyno::cuda::hopper
