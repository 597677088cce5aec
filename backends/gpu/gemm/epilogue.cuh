#pragma once

#include <cstdint>
#include <type_traits>

#include "backends/gpu/gemm/activation.cuh"
#include "backends/gpu/gemm/block_work.cuh"
#include "backends/gpu/gemm/elements.cuh"

namespace matdyno::gpu {

template <class Sum>
__device__ inline Sum scale_factor(double value) {
  if constexpr (std::is_integral_v<Sum>) {
    return static_cast<Sum>(static_cast<std::int64_t>(value));
  } else {
    return static_cast<Sum>(value);
  }
}

/// Turns sums into elements of D, four columns at a time, going down from a first row.
template <class Stored>
class QuadWriter {
 public:
  using Sum = SumOf<Stored>;

  __device__ QuadWriter(const TiledOutput& out, std::int64_t matrix, int row, int column)
      : out_(out),
        c_(matrix * out.stride_c + row * out.ldc + column),
        d_(matrix * out.stride_d + row * out.ldd + column),
        count_(min(out.n - column, 4)),
        alpha_(scale_factor<Sum>(out.alpha)),
        beta_(scale_factor<Sum>(out.beta)) {}

  __device__ void write(const Quad<Sum>& sums) const {
    const bool whole = out_.aligned && count_ == 4;
    Quad<Stored> quad{};
    if (beta_ != 0) {
      const Stored* c = static_cast<const Stored*>(out_.c) + c_;
      quad = whole ? load_quad(c) : gather_quad(c, count_);
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) quad.at[i] = combined(sums.at[i], quad.at[i]);
    Stored* d = static_cast<Stored*>(out_.d) + d_;
    whole ? store_quad(d, quad) : scatter_quad(d, quad, count_);
  }

  /// The first of the four alone.
  __device__ void write_first(Sum sum) const {
    const Stored c = beta_ != 0 ? static_cast<const Stored*>(out_.c)[c_] : Stored{};
    static_cast<Stored*>(out_.d)[d_] = combined(sum, c);
  }

  __device__ void move_down(int rows) {
    c_ += rows * out_.ldc;
    d_ += rows * out_.ldd;
  }

 private:
  [[nodiscard]] __device__ Stored combined(Sum sum, Stored c) const {
    return narrow<Stored>(alpha_ * sum + beta_ * widen(c, out_.type), out_.type);
  }

  const TiledOutput& out_;
  std::int64_t c_, d_;
  int count_;
  Sum alpha_, beta_;
};

/// Calls `use` with a value of the type that `out` stores. `may_narrow` is false for kernels whose
/// output is always as wide as their sums.
template <class Sum, bool may_narrow, class Use>
__device__ inline void with_stored_type(const TiledOutput& out, const Use& use) {
  if constexpr (may_narrow && std::is_same_v<Sum, float>) {
    if (out.type != Type::fp32) return use(std::uint16_t{});
  }
  use(Sum{});
}

/// Turns the sums of one column of a layer into elements of D, by calling `for_each` with a
/// function of a row and its sum. `matrix_of_b` differs from `matrix` in groups.
template <bool may_narrow, class Sum, class ForEach>
__device__ inline void write_layer_column(const TiledOutput& out, int matrix, int matrix_of_b,
                                          int column, const ForEach& for_each) {
  using Real = decltype(real_value(Sum{}));
  const TiledLayer& layer = out.layer;
  const int line = layer.first_column + column;
  const bool is_scaled = may_narrow && layer.of_a.data != nullptr;
  const float of_b = is_scaled ? *layer.of_b.address(matrix_of_b, line) : 1;
  with_stored_type<Real, may_narrow>(out, [&]<class Stored>(Stored) {
    const auto load = [&](const void* data, std::int64_t index) {
      return widen(static_cast<const Stored*>(data)[index], out.type);
    };
    const Real bias =
        layer.bias != nullptr ? load(layer.bias, wide(matrix_of_b, layer.n) + line) : 0;
    for_each([&](int row, Sum sum) {
      Real value = static_cast<Real>(out.alpha) * real_value(sum);
      if (is_scaled) value *= *layer.of_a.address(matrix_of_b, row) * of_b;
      const std::int64_t in_c = matrix * out.stride_c + row * out.ldc + column;
      const std::int64_t in_d = matrix * out.stride_d + row * out.ldd + column;
      if (out.beta != 0) value += static_cast<Real>(out.beta) * load(out.c, in_c);
      if (layer.bias != nullptr) value += bias;
      value = layer.times_d ? value * load(out.d, in_d) : activated(value, layer.activation);
      static_cast<Stored*>(out.d)[in_d] = narrow<Stored>(value, out.type);
    });
  });
}

/// Whole rows of a block's sums in shared memory, on their way out. Passing through here makes the
/// stores coalesced, and keeps edges, scaling and conversion in one small loop.
/// Column `j` lies at `j ^ twist`, where `twist` is less than 4.
template <class Sum, int rows, int columns, int twist = 0>
struct Slab {
  alignas(16) Sum at[rows][columns + 8];  // The padding spreads a column over the banks.

  /// All `threads` of the block write the slab, which starts at `first_row` of the block's tile.
  template <int threads, bool may_narrow, bool may_be_layer = true>
  __device__ void write(const TiledOutput& out, const BlockWork& work, int first_row) const {
    const int end = min(work.row_end - work.row - first_row, rows);
    const bool is_layer = may_be_layer && out.layer.exists;
    if (is_layer || !out.aligned) {
      return write_columns<threads, may_narrow>(out, work, work.row + first_row, end, is_layer);
    }
    constexpr int per_row = columns / 4;
    const int own_row = static_cast<int>(threadIdx.x) / per_row;
    const int column = static_cast<int>(threadIdx.x) % per_row * 4;
    with_stored_type<Sum, may_narrow>(out, [&]<class Stored>(Stored) {
      QuadWriter<Stored> writer(out, work.matrix, work.row + first_row + own_row,
                                work.column + column);
#pragma unroll 1
      for (int row = own_row; row < end; row += threads / per_row) {
        const Quad<Sum> quad = load_quad(&at[row][column]);
        writer.write({quad.at[twist], quad.at[1 ^ twist], quad.at[2 ^ twist], quad.at[3 ^ twist]});
        writer.move_down(threads / per_row);
      }
    });
  }

  /// Each thread goes down one column, so that neighbours store neighbours at any alignment.
  template <int threads, bool may_narrow>
  __device__ void write_columns(const TiledOutput& out, const BlockWork& work, int top, int end,
                                bool is_layer) const {
    static_assert(threads % columns == 0);
    const int own_row = static_cast<int>(threadIdx.x) / columns;
    const int column = static_cast<int>(threadIdx.x) % columns;
    if (column >= out.n - work.column) return;
    if (is_layer) {
      const auto for_each = [&](const auto& write) {
#pragma unroll 1
        for (int row = own_row; row < end; row += threads / columns)
          write(top + row, at[row][column ^ twist]);
      };
      return write_layer_column<may_narrow, Sum>(out, work.matrix, work.batch, work.column + column,
                                                 for_each);
    }
    with_stored_type<Sum, may_narrow>(out, [&]<class Stored>(Stored) {
      QuadWriter<Stored> writer(out, work.matrix, top + own_row, work.column + column);
#ifdef __HIP__
      // Unrolled, it would spill scalar registers.
#pragma unroll 1
#else
#pragma unroll 4
#endif
      for (int row = own_row; row < end; row += threads / columns) {
        writer.write_first(at[row][column ^ twist]);
        writer.move_down(threads / columns);
      }
    });
  }
};

}  // namespace matdyno::gpu
