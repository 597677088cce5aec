#pragma once

#include <cstdint>

#include "backends/cuda/gemm/small/share.cuh"

namespace matdyno::cuda::small {

/// Reads fragments of 16 rows from an operand that lies either way in shared memory. Rows past the
/// edge get whatever lies there, which reaches only sums that are dropped.
template <class Element, bool is_a>
class FragmentCursor {
 public:
  using Registers = Fragment<Element>;

  __device__ FragmentCursor(const Operand& operand, int matrix, int first_row)
      : operand_(operand),
        at_(shared_start() + operand.offset + matrix * operand.matrix_pitch +
            distance(first_row, 0) + lane_distance()) {}

  [[nodiscard]] __device__ Registers read(int index) const {
    const std::uint32_t at = at_ + distance(16 * index, 0);
    Registers fragment;
    if (takes_matrices()) {
      if constexpr (size < 8) load_matrices<false>(fragment.at, at);
    } else if constexpr (size >= 4) {
#pragma unroll
      for (int quarter = 0; quarter < 4; ++quarter) {
        fragment.at[quarter] = shared_at<typename Registers::Register>(
            at + distance(row_half(quarter) * 8, k_half(quarter) * Registers::depth / 2));
      }
    } else if constexpr (size == 2) {
      load_matrices<true>(fragment.at, at);
    } else {
      // Bytes are transposed in pairs of rows, which are then parted into even and odd ones.
      std::uint32_t pairs[4];
      load_matrices<true>(pairs, at);
#pragma unroll
      for (int quarter = 0; quarter < 4; ++quarter) {
        const int k = 2 * k_half(quarter);
        fragment.at[quarter] =
            __byte_perm(pairs[k], pairs[k + 1], row_half(quarter) == 0 ? 0x6420 : 0x7531);
      }
    }
    return fragment;
  }

  __device__ void advance() { at_ += distance(0, Registers::depth); }

  /// Which of the 16 rows a fragment has at `place` of its lower or upper `half`.
  [[nodiscard]] __device__ int row_at(int half, int place) const {
    return size == 1 && !operand_.k_major ? 2 * place + half : 8 * half + place;
  }

 private:
  static constexpr int size = sizeof(Element);

  static constexpr unsigned row_half(unsigned quarter) { return is_a ? quarter % 2 : quarter / 2; }
  static constexpr unsigned k_half(unsigned quarter) { return is_a ? quarter / 2 : quarter % 2; }

  [[nodiscard]] __device__ bool takes_matrices() const { return size < 8 && operand_.k_major; }

  [[nodiscard]] __device__ std::uint32_t distance(unsigned row, unsigned k) const {
    return row * operand_.row_step + k * operand_.k_step;
  }

  [[nodiscard]] __device__ std::uint32_t lane_distance() const {
    const unsigned lane = threadIdx.x % 32;
    if (size >= 4 && !takes_matrices()) return distance(lane / 4, lane % 4);
    const unsigned line = lane % 8;
    const unsigned row = row_half(lane / 8) * 8;
    const unsigned k = k_half(lane / 8) * Registers::depth / 2;
    if (operand_.k_major) return distance(row + line, k);
    if (size == 2) return distance(row, k + line);
    return distance(0, lane / 16 * 16 + line / 2 * 4 + lane / 8 % 2 * 2 + line % 2);
  }

  const Operand& operand_;
  std::uint32_t at_;
};

/// Each warp multiplies squares of `count` by `count` fragments.
template <class Mma, int count, class Outlet>
__device__ void multiply_by_mma(const Args& args, const Share& share, const Outlet& outlet) {
  using Element = typename Mma::Element;
  deal<32>(share.matrices * args.squares_m.by * args.squares_n.by, [&](int square) {
    const auto [band, square_n] = divide(square, args.squares_n);
    const auto [matrix, square_m] = divide(band, args.squares_m);
    const int row = square_m * 16 * count;
    const int column = square_n * 16 * count;
    if (row >= share.rows || column >= share.columns) return;

    FragmentCursor<Element, true> a(args.a, matrix, row);
    FragmentCursor<Element, false> b(args.b, matrix, column);
    typename Mma::Sums sums[count][2 * count] = {};
#pragma unroll 1
    for (int k = 0; k < args.k; k += Fragment<Element>::depth, a.advance(), b.advance()) {
      Fragment<Element> of_a[count];
      Fragment<Element> of_b[count];
#pragma unroll
      for (int i = 0; i < count; ++i) {
        of_a[i] = a.read(i);
        of_b[i] = b.read(i);
      }
#pragma unroll
      for (int i = 0; i < count; ++i) {
#pragma unroll
        for (int j = 0; j < 2 * count; ++j) Mma::add(sums[i][j], of_a[i], of_b[j / 2], j % 2);
      }
    }

    const auto lane = static_cast<int>(threadIdx.x % 32);
    int rows[2 * count];
    int columns[4 * count];
#pragma unroll
    for (int i = 0; i < 4 * count; ++i) {
      if (i < 2 * count) rows[i] = row + i / 2 * 16 + a.row_at(i % 2, lane / 4);
      columns[i] = column + i / 4 * 16 + b.row_at(i / 2 % 2, lane % 4 * 2 + i % 2);
    }
    outlet.stash(matrix, rows, columns,
                 [&](int i, int j) { return sums[i / 2][j / 2][i % 2 * 2 + j % 2]; });
  });
}

}  // namespace matdyno::cuda::small
