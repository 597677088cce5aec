#pragma once

#include <algorithm>
#include <cstdint>

#include "backends/cuda/gemm/hopper/elements.cuh"
#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/hopper/ptx.cuh"
#include "backends/cuda/gemm/hopper/tile.hpp"

// A chunk is a warp's 16 rows of some columns of output, staged in shared memory. These are the
// ways in which the warp's lanes store one without TMA.
namespace matdyno::cuda::hopper {

/// Where TMA's swizzle puts a byte of a chunk whose rows are `RowBytes` long.
template <int RowBytes>
__device__ Address swizzled(unsigned row, unsigned byte) {
  const Address start = row * RowBytes;
  return start ^ (start / line_bytes % (RowBytes / 16) * 16) ^ byte;
}

/// A lane's share of a chunk of aligned elements of `Size` bytes, in vectors of 16 bytes.
template <int Cols, int Size>
class LaneVectors {
  static constexpr int row_vectors = Cols * Size / sizeof(uint4);
  static constexpr int rows_at_once = warp_threads / row_vectors;

 public:
  static constexpr int count = warp_rows / rows_at_once;

  __device__ LaneVectors(const Output& output, Corner corner, unsigned lane)
      : row_(lane / row_vectors),
        byte_(lane % row_vectors * sizeof(uint4)),
        first_{corner.inner + (byte_ / Size), corner.outer + row_, corner.layer},
        rows_left_(first_.inner < output.cols ? output.rows - first_.outer : 0) {}

  [[nodiscard]] __device__ bool is_inside(int i) const { return i * rows_at_once < rows_left_; }

  [[nodiscard]] __device__ Address staged_byte(int i) const {
    return swizzled<Cols * Size>(row_ + (i * rows_at_once), byte_);
  }

  [[nodiscard]] __device__ std::int64_t matrix_byte(int i, const Strides& strides) const {
    return (Size * strides.at(first_.layer, first_.outer, first_.inner)) +
           (i * rows_at_once * Size * strides.row);
  }

 private:
  int row_, byte_;
  Corner first_;
  int rows_left_;
};

/// Copies finished elements to aligned output.
template <int Cols, int Size>
__device__ void copy_chunk(const Output& output, Corner corner, Address buffer, unsigned lane) {
  const LaneVectors<Cols, Size> mine(output, corner, lane);
  uint4 vectors[mine.count];
#pragma unroll
  for (int i = 0; i < mine.count; ++i)
    vectors[i] = load_shared_vector(buffer + mine.staged_byte(i));
#pragma unroll
  for (int i = 0; i < mine.count; ++i) {
    char* const d = static_cast<char*>(output.d) + mine.matrix_byte(i, output.d_strides);
    if (mine.is_inside(i)) *reinterpret_cast<uint4*>(d) = vectors[i];
  }
}

/// Brings a warp's part of C, if there is one, into L2.
template <int Rows, int Cols>
__device__ void prefetch_c(const Output& output, Corner corner, unsigned lane) {
  if (output.c == nullptr) return;
  const int size = output.element_bytes();
  const int row = corner.outer + (lane % Rows);
  const int bytes = row < output.rows ? min(Cols, output.cols - corner.inner) * size : 0;
  const char* start = static_cast<const char*>(output.c) +
                      (output.c_strides.at(corner.layer, row, corner.inner) * size);
#pragma unroll 1
  for (int at = lane / Rows * line_bytes; at < bytes; at += warp_threads / Rows * line_bytes)
    prefetch_line(start + at);
  __syncwarp();
}

/// Starts copying a chunk of an aligned 16-bit C. What lies beyond its edge stays stale, and
/// reaches only elements that are never stored.
template <int Cols>
__device__ void fetch_chunk_of_c(const Output& output, Corner corner, Address buffer,
                                 unsigned lane) {
  const LaneVectors<Cols, 2> mine(output, corner, lane);
#pragma unroll
  for (int i = 0; i < mine.count; ++i) {
    const char* c = static_cast<const char*>(output.c) + mine.matrix_byte(i, output.c_strides);
    if (mine.is_inside(i)) copy_vector(buffer + mine.staged_byte(i), c);
  }
}

/// Scales a chunk of sums and stores it element by element, at any alignment and in either
/// orientation, with neighbouring lanes at neighbouring addresses.
template <int Cols, class Sum, class Element>
__device__ void scatter_chunk(const Output& output, Corner corner, Address buffer, unsigned lane) {
  constexpr int group = std::min(8, Cols / 2);
  const bool transposed = output.d_strides.col != 1;
  const int row_step = transposed ? 0 : warp_threads / Cols;
  const int col_step = transposed ? warp_threads / warp_rows : 0;
  int row = transposed ? lane % warp_rows : lane / Cols;
  int col = transposed ? lane / warp_rows : lane % Cols;
  const int rows = output.rows - corner.outer;
  const int cols = output.cols - corner.inner;
  const auto inside = [&](int i) {
    return row + (i * row_step) < rows && col + (i * col_step) < cols;
  };
  const auto offset = [&](const Strides& strides) {
    return strides.at(corner.layer, corner.outer + row, corner.inner + col);
  };
#pragma unroll 1
  for (int done = 0; done < Cols / 2; done += group) {
    Sum values[group];
#pragma unroll
    for (int i = 0; i < group; ++i) {
      const Address at = swizzled<4 * Cols>(row + (i * row_step), 4 * (col + (i * col_step)));
      values[i] = scaled(output, bits_as<Sum>(load_shared(buffer + at)));
    }
    if (output.c != nullptr) {
      const Element* c = static_cast<const Element*>(output.c) + offset(output.c_strides);
      const std::int64_t step = output.c_strides.at(0, row_step, col_step);
#pragma unroll
      for (int i = 0; i < group; ++i) {
        values[i] = plus_beta_times(output, values[i], inside(i) ? c[i * step] : Element{});
      }
    }
    Element* d = static_cast<Element*>(output.d) + offset(output.d_strides);
    const std::int64_t step = output.d_strides.at(0, row_step, col_step);
#pragma unroll
    for (int i = 0; i < group; ++i) {
      if (inside(i)) d[i * step] = static_cast<Element>(values[i]);
    }
    row += group * row_step;
    col += group * col_step;
  }
}

}  // namespace matdyno::cuda::hopper
