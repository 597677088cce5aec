// A GEMM of your own for an AMD GPU:
//
//   hipcc -shared -fPIC -I include -o hip_kernel.so examples/hip_kernel/hip_kernel.hip
//   matdyno gemm fp32 2048 --layout nn --kernel hip_kernel.so

#include <hip/hip_runtime.h>
#include <matdyno/gemm_plugin.h>

#include <cstdint>

namespace {

constexpr int threads = 256;

/// One thread for each element of D.
__global__ void plain_gemm(matdyno_gemm_args args) {
  const std::int64_t element = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  if (element >= args.m * args.n) return;
  const std::int64_t row = element / args.n;
  const std::int64_t column = element % args.n;
  const float* a = static_cast<const float*>(args.a) + row * args.lda;
  const float* b = static_cast<const float*>(args.b) + column;

  float sum = 0;
  for (std::int64_t k = 0; k < args.k; ++k) sum += a[k] * b[k * args.ldb];
  double value = args.alpha * sum;
  if (args.beta != 0)
    value += args.beta * static_cast<const float*>(args.c)[row * args.ldc + column];
  static_cast<float*>(args.d)[row * args.ldd + column] = static_cast<float>(value);
}

}  // namespace

int matdyno_gemm_setup(const matdyno_gemm_args* args) {
  const bool suits = args->backend == MATDYNO_HIP && args->input_type == MATDYNO_FP32 &&
                     args->layout == MATDYNO_NN && args->batch == 1 &&
                     args->m * args->n < INT32_MAX;
  return suits ? MATDYNO_GEMM_OK : MATDYNO_GEMM_DECLINE;
}

int matdyno_gemm(const matdyno_gemm_args* args) {
  const matdyno_gemm_args problem = *args;
  const dim3 grid((problem.m * problem.n + threads - 1) / threads);
  hipLaunchKernelGGL(plain_gemm, grid, threads, 0, static_cast<hipStream_t>(problem.stream),
                     problem);
  return hipGetLastError();
}
