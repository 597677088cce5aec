// A GEMM of your own in SYCL. Build it with the compiler that built matdyno:
//
//   icpx -fsycl -shared -fPIC -I include examples/sycl_kernel/sycl_kernel.cpp -o sycl_kernel.so
//   matdyno gemm fp32 512 --layout nn --device sycl:0 --kernel sycl_kernel.so

#include <matdyno/gemm_plugin.h>
#include <sycl/sycl.hpp>

int matdyno_gemm(const matdyno_gemm_args* args) {
  if (args->backend != MATDYNO_SYCL || args->input_type != MATDYNO_FP32 ||
      args->layout != MATDYNO_NN || args->batch != 1 || args->beta != 0) {
    return MATDYNO_GEMM_DECLINE;
  }
  const auto* a = static_cast<const float*>(args->a);
  const auto* b = static_cast<const float*>(args->b);
  auto* d = static_cast<float*>(args->d);
  // A kernel that holds a double would not load on a GPU without fp64.
  const auto alpha = static_cast<float>(args->alpha);
  const auto kernel = [=, k = args->k, lda = args->lda, ldb = args->ldb,
                       ldd = args->ldd](sycl::id<2> at) {
    float sum = 0;
    for (std::int64_t i = 0; i < k; ++i) sum += a[at[0] * lda + i] * b[i * ldb + at[1]];
    d[at[0] * ldd + at[1]] = alpha * sum;
  };
  static_cast<sycl::queue*>(args->stream)->parallel_for(sycl::range<2>(args->m, args->n), kernel);
  return MATDYNO_GEMM_OK;
}
