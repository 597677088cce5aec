#include "backends/cpu/gemm/panels.hpp"

#include "backends/cpu/features.hpp"

namespace matdyno::cpu {
namespace {

/// Six rows by two vectors fit the sixteen registers of the narrowest target.
template <int lanes>
[[gnu::always_inline]] inline void multiply(const double* a, const double* b, std::int64_t depth,
                                            double* sums, std::int64_t stride) {
  using Vector [[gnu::vector_size(lanes * sizeof(double)), gnu::aligned(8), gnu::may_alias]] =
      double;
  for (int column = 0; column < panel_columns; column += 2 * lanes) {
    Vector tile[panel_rows][2] = {};
    for (std::int64_t step = 0; step < depth; ++step) {
      const Vector* factors = reinterpret_cast<const Vector*>(b + step * panel_columns + column);
#pragma GCC unroll 6
      for (int row = 0; row < panel_rows; ++row) {
        tile[row][0] += a[step * panel_rows + row] * factors[0];
        tile[row][1] += a[step * panel_rows + row] * factors[1];
      }
    }
#pragma GCC unroll 6
    for (int row = 0; row < panel_rows; ++row) {
      Vector* out = reinterpret_cast<Vector*>(sums + row * stride + column);
      out[0] += tile[row][0];
      out[1] += tile[row][1];
    }
  }
}

#ifdef __x86_64__
[[gnu::target("avx512f")]] void multiply_avx512(const double* a, const double* b,
                                                std::int64_t depth, double* sums,
                                                std::int64_t stride) {
  multiply<8>(a, b, depth, sums, stride);
}

[[gnu::target("avx,fma")]] void multiply_fma(const double* a, const double* b, std::int64_t depth,
                                             double* sums, std::int64_t stride) {
  multiply<4>(a, b, depth, sums, stride);
}
#endif

}  // namespace

MultiplyPanels* panel_multiplier() {
#ifdef __x86_64__
  if (has(Feature::avx512)) return multiply_avx512;
  if (has(Feature::fma)) return multiply_fma;
#endif
  return multiply<2>;
}

}  // namespace matdyno::cpu
