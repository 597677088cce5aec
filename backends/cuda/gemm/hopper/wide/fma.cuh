#pragma once

#include "backends/cuda/gemm/hopper/elements.cuh"
#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/hopper/ptx.cuh"
#include "backends/cuda/gemm/hopper/tile.hpp"

namespace matdyno::cuda::hopper {

/// A warp's fp32 products. Both operands lie in unswizzled panels with a line for each k. A lane
/// has two quads of rows, and a quad of columns in each of the warp's panels.
template <int WarpCols>
class FmaWarp {
  static constexpr int side = depth_of(Math::fp32);

 public:
  using Sum = float;

  // The `Map` of direct_store.cuh.
  static constexpr int lines = 8, runs = WarpCols / side, width = 4;
  static constexpr int line(int i) { return (i / 4 * 16) + (i % 4); }
  static constexpr int place(int j) { return j * side; }
  /// Vectors of sums fix their registers. In the plain order each sum would share a register bank
  /// with its factor from B, and every FMA would stall.
  static constexpr int index(int i, int j, int e) { return (((i * runs) + j) * width) + (e ^ 1); }

  /// A zigzag lets pairs of lanes share every load.
  __device__ static int own_row(int lane) { return 4 * ((lane / 16 * 2) + (lane % 2)); }
  __device__ static int own_col(int lane) { return 4 * (lane / 2 % 8); }

  __device__ FmaWarp(const Params& /*params*/, int first_row, int first_col, int lane)
      : row_offset_((first_row * line_bytes) + (4 * own_row(lane))),
        col_offset_((first_col * line_bytes) + (4 * own_col(lane))) {}

  /// Adds a k-block, of which the first `depth` k may not be zero.
  template <int Count>
  __device__ void add(Sum (&sums)[Count], Address rows, Address cols, int depth) const {
    constexpr int unrolled = 8;
    rows += row_offset_;
    cols += col_offset_;
    Factors factors = read(rows, cols, 0);
#pragma unroll 1
    for (const Address end = rows + (min(depth, side) * line_bytes); rows < end;
         rows += unrolled * line_bytes, cols += unrolled * line_bytes) {
#pragma unroll
      for (int k = 1; k <= unrolled; ++k) {
        const Factors next = read(rows, cols, k);
        multiply(sums, factors);
        factors = next;
      }
    }
  }

 private:
  struct Quad {
    float at[width];
  };
  struct Factors {
    Quad a[lines / width], b[runs];
  };

  __device__ static Factors read(Address rows, Address cols, int k) {
    Factors factors;
#pragma unroll
    for (int i = 0; i < lines / width; ++i)
      factors.a[i] = bits_as<Quad>(load_shared_vector(rows + (k * line_bytes) + (4 * line(4 * i))));
#pragma unroll
    for (int j = 0; j < runs; ++j)
      factors.b[j] = bits_as<Quad>(load_shared_vector(cols + ((k + (j * side)) * line_bytes)));
    return factors;
  }

  /// Rows go back and forth, so that each FMA finds one factor in the operand cache.
  template <int Count>
  __device__ static void multiply(Sum (&sums)[Count], const Factors& factors) {
#pragma unroll
    for (int i = 0; i < lines; ++i) {
#pragma unroll
      for (int step = 0; step < runs * width; ++step) {
        const int col = i % 2 == 0 ? step : (runs * width) - 1 - step;
        sums[index(i, col / width, col % width)] +=
            factors.a[i / width].at[i % width] * factors.b[col / width].at[col % width];
      }
    }
  }

  Address row_offset_, col_offset_;
};

}  // namespace matdyno::cuda::hopper
