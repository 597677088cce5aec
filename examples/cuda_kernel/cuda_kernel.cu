// A GEMM of your own for an NVIDIA GPU:
//
//   nvcc -arch=native -shared -Xcompiler -fPIC -I include -o cuda_kernel.so
//        examples/cuda_kernel/cuda_kernel.cu
//   matdyno gemm bf16 2048 --kernel cuda_kernel.so

#include <cuda_bf16.h>
#include <matdyno/gemm_plugin.h>

#include <cstdint>

namespace {

constexpr int tile = 16;
constexpr std::int64_t most_grid_rows = 65535;

__device__ float load(const void* matrix, std::int64_t index) {
  return __bfloat162float(static_cast<const __nv_bfloat16*>(matrix)[index]);
}

__global__ void tiled_gemm(matdyno_gemm_args args) {
  __shared__ float a[tile][tile + 1];
  __shared__ float b[tile][tile + 1];
  const std::int64_t row = std::int64_t{blockIdx.y} * tile + threadIdx.y;
  const std::int64_t first_column = std::int64_t{blockIdx.x} * tile;
  const std::int64_t b_row = first_column + threadIdx.y;

  float sum = 0;
  for (std::int64_t first_k = 0; first_k < args.k; first_k += tile) {
    const std::int64_t k = first_k + threadIdx.x;
    a[threadIdx.y][threadIdx.x] = row < args.m && k < args.k ? load(args.a, row * args.lda + k) : 0;
    b[threadIdx.y][threadIdx.x] =
        b_row < args.n && k < args.k ? load(args.b, b_row * args.ldb + k) : 0;
    __syncthreads();
    for (int i = 0; i < tile; ++i) sum += a[threadIdx.y][i] * b[threadIdx.x][i];
    __syncthreads();
  }

  const std::int64_t column = first_column + threadIdx.x;
  if (row >= args.m || column >= args.n) return;
  float value = static_cast<float>(args.alpha) * sum;
  if (args.beta != 0)
    value += static_cast<float>(args.beta) * load(args.c, row * args.ldc + column);
  static_cast<__nv_bfloat16*>(args.d)[row * args.ldd + column] = __float2bfloat16(value);
}

}  // namespace

int matdyno_gemm_setup(const matdyno_gemm_args* args) {
  const bool suits = args->backend == MATDYNO_CUDA && args->input_type == MATDYNO_BF16 &&
                     args->output_type == MATDYNO_BF16 && args->layout == MATDYNO_TN &&
                     args->batch == 1 && args->m <= most_grid_rows * tile;
  return suits ? MATDYNO_GEMM_OK : MATDYNO_GEMM_DECLINE;
}

int matdyno_gemm(const matdyno_gemm_args* args) {
  const dim3 grid((args->n + tile - 1) / tile, (args->m + tile - 1) / tile);
  tiled_gemm<<<grid, dim3(tile, tile), 0, static_cast<cudaStream_t>(args->stream)>>>(*args);
  return cudaGetLastError();
}
