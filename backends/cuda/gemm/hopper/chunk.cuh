#pragma once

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

/// Copies finished elements of `Size` bytes to aligned output.
template <int Cols, int Size>
__device__ void copy_chunk(const Output& output, Corner corner, Address buffer, unsigned lane) {
  constexpr int row_vectors = Cols * Size / sizeof(uint4);
  constexpr int rows_at_once = warp_threads / row_vectors;
  constexpr int count = warp_rows / rows_at_once;
  const int row = lane / row_vectors;
  const int byte = lane % row_vectors * sizeof(uint4);
  const int col = corner.inner + (byte / Size);
  const int rows_left = col < output.cols ? output.rows - corner.outer - row : 0;
  char* const d = static_cast<char*>(output.d) +
                  (Size * output.d_strides.at(corner.layer, corner.outer + row, col));

  uint4 vectors[count];
#pragma unroll
  for (int i = 0; i < count; ++i) {
    vectors[i] = load_shared_vector(buffer + swizzled<Cols * Size>(row + (i * rows_at_once), byte));
  }
#pragma unroll
  for (int i = 0; i < count; ++i) {
    if (i * rows_at_once >= rows_left) continue;
    *reinterpret_cast<uint4*>(d + (i * rows_at_once * Size * output.d_strides.row)) = vectors[i];
  }
}

/// Scales a chunk of sums and stores it element by element, at any alignment and in either
/// orientation, with neighbouring lanes at neighbouring addresses.
template <int Cols, class Sum, class Element>
__device__ void scatter_chunk(const Output& output, Corner corner, Address buffer, unsigned lane) {
  constexpr int group = 8;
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
