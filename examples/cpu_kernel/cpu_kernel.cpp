// A GEMM of your own for the CPU:
//
//   c++ -O3 -shared -fPIC -I include examples/cpu_kernel/cpu_kernel.cpp -o cpu_kernel.so
//   matdyno gemm fp32 512 --device cpu --kernel cpu_kernel.so

#include <matdyno/gemm_plugin.h>

#include <array>
#include <cstdint>

namespace {

/// Separate sums, so that the compiler can keep them in a vector register.
float dot(const float* a, const float* b, std::int64_t k) {
  constexpr int lanes = 16;
  std::array<float, lanes> sums{};
  std::int64_t i = 0;
  for (; i + lanes <= k; i += lanes) {
    for (int lane = 0; lane < lanes; ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  float total = 0;
  for (; i < k; ++i) total += a[i] * b[i];
  for (const float sum : sums) total += sum;
  return total;
}

}  // namespace

int matdyno_gemm(const matdyno_gemm_args* args) {
  if (args->backend != MATDYNO_CPU || args->input_type != MATDYNO_FP32 ||
      args->layout != MATDYNO_TN || args->batch != 1) {
    return MATDYNO_GEMM_DECLINE;
  }
  const auto* a = static_cast<const float*>(args->a);
  const auto* b = static_cast<const float*>(args->b);
  const auto* c = static_cast<const float*>(args->c);
  auto* d = static_cast<float*>(args->d);
  for (std::int64_t row = 0; row < args->m; ++row) {
    for (std::int64_t column = 0; column < args->n; ++column) {
      double value = args->alpha * dot(a + row * args->lda, b + column * args->ldb, args->k);
      if (args->beta != 0) value += args->beta * c[row * args->ldc + column];
      d[row * args->ldd + column] = static_cast<float>(value);
    }
  }
  return MATDYNO_GEMM_OK;
}
