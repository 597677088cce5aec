// The only calls into rocWMMA. A is stored row by row, B column by column, and the sums row by row.

#include <rocwmma/rocwmma.hpp>

namespace rocwmma_types {
using fp64 = rocwmma::float64_t;
using fp32 = rocwmma::float32_t;
using fp16 = rocwmma::float16_t;
using bf16 = rocwmma::bfloat16_t;
using int8 = signed char;
using int32 = int;
}  // namespace rocwmma_types

template <unsigned m, unsigned n, unsigned k, typename In, typename Sum, int a_offset, int b_offset>
struct RocwmmaOp {
  using Sums = rocwmma::fragment<rocwmma::accumulator, m, n, k, Sum>;
  static constexpr int sums_bytes = m * n * sizeof(Sum);

  rocwmma::fragment<rocwmma::matrix_a, m, n, k, In, rocwmma::row_major> a;
  rocwmma::fragment<rocwmma::matrix_b, m, n, k, In, rocwmma::col_major> b;

  __device__ explicit RocwmmaOp(const char* inputs) {
    rocwmma::load_matrix_sync(a, reinterpret_cast<const In*>(inputs + a_offset), k);
    rocwmma::load_matrix_sync(b, reinterpret_cast<const In*>(inputs + b_offset), k);
  }

  __device__ static void load(Sums& sums, const char* from) {
    rocwmma::load_matrix_sync(sums, reinterpret_cast<const Sum*>(from), n, rocwmma::mem_row_major);
  }
  __device__ void issue(Sums& sums) const { rocwmma::mma_sync(sums, a, b, sums); }
  __device__ static void store(const Sums& sums, char* to) {
    rocwmma::store_matrix_sync(reinterpret_cast<Sum*>(to), sums, n, rocwmma::mem_row_major);
  }
};
