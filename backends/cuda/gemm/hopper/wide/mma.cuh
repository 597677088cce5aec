#pragma once

#include "backends/cuda/gemm/hopper/chunk.cuh"
#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/portable/mma.cuh"

namespace matdyno::cuda::hopper {

/// Where a lane finds its elements of an operand's swizzled 16×16 squares, in either layout.
class SquareReader {
 public:
  static constexpr int side = depth_of(Math::fp64);

  __device__ SquareReader(const Input& input, int first_line, unsigned lane) {
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) {
      // This order of k keeps half a warp in different banks, whichever way the lines run.
      const unsigned k = (lane % 2 * 3) ^ (lane / 2 % 2 * 12) ^ (i % 2) ^ (i / 2 * 4);
#pragma unroll
      for (unsigned half = 0; half < 2; ++half) {
        const unsigned row = (lane / 4) + (8 * half);
        offsets_[i][half] =
            (first_line * line_bytes) +
            (input.k_major ? swizzled<line_bytes>(row, 8 * k) : swizzled<line_bytes>(k, 8 * row));
        // Or they are worked out anew in every k-block.
        asm volatile("" : "+r"(offsets_[i][half]));
      }
    }
  }

  /// The lane's k number `i`, in the upper or lower half of a square's rows.
  [[nodiscard]] __device__ double read(Address operand, int square, int i, int half) const {
    return load_shared_double(operand + offsets_[i][half] + (square * side * line_bytes));
  }

 private:
  Address offsets_[4][2];
};

/// A warp's fp64 products, by `mma`.
template <int WarpCols>
class MmaWarp {
  using Mma = portable::Mma<Type::fp64, Type::fp64>;
  static constexpr int row_squares = 2, col_squares = WarpCols / SquareReader::side;

 public:
  using Sum = double;

  // The `Map` of direct_store.cuh.
  static constexpr int lines = 2 * row_squares, runs = 2 * col_squares, width = 2;
  static constexpr int line(int i) { return 8 * i; }
  static constexpr int place(int j) { return 8 * j; }
  static constexpr int index(int i, int j, int e) {
    return (((i / 2 * runs) + j) * 4) + (i % 2 * 2) + e;
  }

  __device__ static int own_row(int lane) { return lane / 4; }
  __device__ static int own_col(int lane) { return lane % 4 * 2; }

  __device__ MmaWarp(const Params& params, int first_row, int first_col, int lane)
      : rows_(params.inputs[0], first_row, lane), cols_(params.inputs[1], first_col, lane) {}

  template <int Count>
  __device__ void add(Sum (&sums)[Count], Address rows, Address cols, int /*depth*/) const {
#pragma unroll
    for (int k = 0; k < 4; k += 2) {
      Mma::Operand a[row_squares];
#pragma unroll
      for (int i = 0; i < 4 * row_squares; ++i)
        a[i / 4].at[i % 4] = rows_.read(rows, i / 4, k + (i % 4 / 2), i % 2);
#pragma unroll
      for (int square = 0; square < col_squares; ++square) {
        Mma::Operand b;
#pragma unroll
        for (int i = 0; i < 4; ++i) b.at[i] = cols_.read(cols, square, k + (i % 2), i / 2);
#pragma unroll
        for (int i = 0; i < 2 * row_squares; ++i) {
          Sum* const four = &sums[index(i % 2 * 2, (2 * square) + (i / 2), 0)];
          Mma::add(*reinterpret_cast<Mma::Sums*>(four), a[i % 2], b, i / 2);
        }
      }
    }
  }

 private:
  SquareReader rows_, cols_;
};

}  // namespace matdyno::cuda::hopper
