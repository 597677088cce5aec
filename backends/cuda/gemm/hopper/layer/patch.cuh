#pragma once

#include "backends/cuda/gemm/hopper/kernel.cuh"
#include "backends/cuda/gemm/hopper/layer/params.hpp"

namespace matdyno::cuda::hopper {

constexpr int warpgroup_rows = group_warps * warp_rows;

struct LayerShare : Share {
  int row_end;
  bool idle;  ///< The warpgroup has no rows, and leaves the matrix unit to the others.
};

/// The part of the output that falls to one block of a cluster. `rows` may be zero or less.
struct Patch {
  int row, rows, col;
};

__device__ inline Patch patch_of(const LayerParams& params, const Seat& seat,
                                 const LayerWork& work) {
  const int col = seat.tile_col(work.col) * params.inputs[1].tile_extent;
  const int height = params.inputs[0].tile_extent;
  if (!params.is_grouped()) {
    const int row = seat.tile_row(work.row) * height;
    return {row, min(height, params.inputs[0].extent - row), col};
  }
  // Two blocks halve rows that one could take, since each then needs only half the time.
  const int share = seat.rows == 2 && work.rows <= 2 * warpgroup_rows ? warpgroup_rows : height;
  return {work.first_row + (seat.row * share), min(share, work.rows - (seat.row * share)), col};
}

/// The line of the column operand in a tile's column `at`, if the tile starts at column `first` of
/// the output. A gated tile takes its right half from the second half of B.
/// Columns past the edge stand in for the last one.
template <int Cols>
__device__ int line_in_column(const LayerParams& params, int first, int at) {
  const int extent = params.inputs[1].extent;
  if (!params.is_gated() || at < Cols / 2) return min(first + at, extent - 1);
  return extent + min(first + at - (Cols / 2), extent - 1);
}

/// A slice that comes in several runs of lines: the halves of a gated tile, or as much of A as a
/// group has left.
class LayerSlice : public Slice<> {
 public:
  using Slice::Slice;

  __device__ void fit(const LayerParams& params, const Seat& seat, const LayerWork& work,
                      bool of_rows) {
    if (of_rows && params.is_grouped()) {
      const Patch patch = patch_of(params, seat, work);
      const int lines = params.inputs[0].slice_lines;
      const int first_line = lines * sharers_.index;
      map_ = &params.inputs[0].map;
      corner_.outer = patch.row + first_line;
      boxes_ = 1;
      // Boxes have a power of two of lines.
      bytes_ = ((max(patch.rows, 0) + lines - 1) & -lines) * line_bytes;
      run_bytes_ = lines * sharers_.count * line_bytes;
      run_lines_ = lines * sharers_.count;
      end_ = (patch.rows - first_line) * line_bytes;
    } else if (!of_rows && params.is_gated()) {
      bytes_ *= 2;
      run_bytes_ = params.inputs[1].tile_extent * line_bytes;
      run_lines_ = params.inputs[1].extent;
      end_ = 2 * run_bytes_;
    }
  }

  __device__ void load(Address stage, Address barrier) const {
    barrier_expect_bytes(barrier, bytes_);
    for_each_run([&](const LayerSlice& run, int at) { run.load_boxes(stage + at, barrier); });
  }

  __device__ void prefetch() const {
    for_each_run([](const Slice<>& run, int /*at*/) { run.prefetch(); });
  }

 private:
  template <class Visit>
  __device__ void for_each_run(Visit visit) const {
    LayerSlice run = *this;
#pragma unroll 1
    for (int at = 0; at < end_; at += run_bytes_) {
      visit(run, at);
      run.corner_.inner += k_major_ ? 0 : run_lines_;
      run.corner_.outer += k_major_ ? run_lines_ : 0;
    }
  }

  int run_lines_ = 0;  ///< From one run to the next, in the operand.
  int run_bytes_ = 1;  ///< Likewise in the stage, where they go on until `end_`.
  int end_ = 1;
};

}  // namespace matdyno::cuda::hopper
