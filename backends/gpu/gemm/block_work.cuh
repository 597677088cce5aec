#pragma once

#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

#include <cstdint>

#include "backends/gpu/gemm/condition.cuh"
#include "backends/gpu/gemm/tiled_args.hpp"

namespace matdyno::gpu {

/// Sizes fit in 32 bits, and their products do not.
__device__ inline std::int64_t wide(int x, int y) { return static_cast<std::int64_t>(x) * y; }

/// The share of a problem that falls to one block.
struct BlockWork {
  int batch, matrix;  ///< Which operands, and which matrix of the output.
  int row, column;
  int k_begin, k_count;
  int row_end;  ///< Zero for a block with nothing to do.
};

/// Turns a row of the tiles that all groups have, one after another, into a row of A. Each group
/// counts as a matrix of the batch. A block past the last group is left with no rows.
__device__ inline BlockWork within_group(const TiledArgs& args, BlockWork work, int tile_m) {
  unsigned row = work.row;
  int start = 0;
#pragma unroll 1
  for (int group = 0; group < args.groups; ++group) {
    const int rows = min(max(args.group_rows[group], 0), args.a.rows - start);
    if (row < static_cast<unsigned>(rows)) {
      work.batch = group;
      work.row = start + static_cast<int>(row);
      work.row_end = start + rows;
      return work;
    }
    row -= (static_cast<unsigned>(rows) + tile_m - 1) / tile_m * tile_m;
    start += rows;
  }
  work.row_end = 0;
  return work;
}

/// Blocks walk down bands of 16 tile rows, so that those that run together share operands in L2.
template <bool may_group>
__device__ inline BlockWork block_work(const TiledArgs& args, int tile_m, int tile_n) {
  constexpr unsigned band = 16;
  const unsigned band_start = blockIdx.x / (band * args.tiles_n) * band;
  const unsigned in_band = blockIdx.x - band_start * args.tiles_n;
  const unsigned band_rows = min(args.tiles_m - band_start, band);
  const int batch = args.first_batch + static_cast<int>(blockIdx.z);
  const int k_begin = static_cast<int>(blockIdx.y) * args.k_per_split;
  const BlockWork work{.batch = batch,
                       .matrix = static_cast<int>(batch * gridDim.y + blockIdx.y),
                       .row = static_cast<int>(band_start + in_band % band_rows) * tile_m,
                       .column = static_cast<int>(in_band / band_rows) * tile_n,
                       .k_begin = k_begin,
                       .k_count = min(args.k - k_begin, args.k_per_split),
                       .row_end = args.out.m};
  return may_group && args.groups > 0 ? within_group(args, work, tile_m) : work;
}

/// The product of the two block scales of an element of the tile, at `k` of the block's own.
/// Lines past an edge stand in for the last one.
__device__ inline float block_weight(const TiledArgs& args, const BlockWork& work, int row,
                                     int column, int k) {
  const int block = (work.k_begin + k) / scale_block_side;
  const int line_of_a = min(work.row + row, args.a.rows - 1);
  const int line_of_b = args.first_column + min(work.column + column, args.b.rows - 1);
  return *args.block_scales_of_a.address(work.batch, line_of_a, block) *
         *args.block_scales_of_b.address(work.batch, line_of_b, block);
}

/// The element of `operand` in `row` at which `work` begins.
template <class T>
__device__ inline const T* first_element(const TiledOperand& operand, const BlockWork& work,
                                         int row) {
  const std::int64_t offset =
      operand.k_major ? wide(row, operand.ld) + work.k_begin : wide(work.k_begin, operand.ld) + row;
  return static_cast<const T*>(operand.data) + work.batch * operand.stride + offset;
}

}  // namespace matdyno::gpu
