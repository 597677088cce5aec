#include "backends/cuda/gemm/hopper/kernel.cuh"

namespace matdyno::cuda::hopper {

template const void* find_kernel<Math::bf16>(Tile);

}  // namespace matdyno::cuda::hopper
