#include "backends/cuda/gemm/hopper/find_kernel.cuh"

namespace matdyno::cuda::hopper {

template const void* find_kernel<Math::bf16>(Tile, bool);

}  // namespace matdyno::cuda::hopper
