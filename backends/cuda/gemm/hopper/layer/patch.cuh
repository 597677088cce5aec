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

template <bool TakesGroups>
__device__ Patch patch_of(const LayerParamsOf<TakesGroups>& params, const Seat& seat,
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

/// A slice that may be as much of A as a group has left, or both halves of a gated tile.
class LayerSlice : public Slice<> {
 public:
  using Slice::Slice;

  template <bool TakesGroups>
  __device__ void fit(const LayerParamsOf<TakesGroups>& params, const Seat& seat,
                      const LayerWork& work, bool of_rows) {
    if (of_rows && params.is_grouped()) {
      const Input& input = params.inputs[0];
      const Patch patch = patch_of(params, seat, work);
      const int halvings = group_box_halvings(patch.rows, input.tile_extent);
      const int lines = group_box_lines(input.slice_lines, halvings);
      last_map_ = maps_ + halvings;
      offset_ = lines * sharers_.index * line_bytes;
      corner_.outer = patch.row + (lines * sharers_.index);
      boxes_ = patch.rows > 0 ? 1 : 0;
      bytes_ = boxes_ * lines * sharers_.count * line_bytes;
    } else if (!of_rows && params.is_gated()) {
      bytes_ *= 2;
      half_bytes_ = params.inputs[1].tile_extent * line_bytes;
      half_lines_ = params.inputs[1].extent;
    }
  }

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): producers know their type.
  [[nodiscard]] __device__ bool is_one_box() const { return Slice::is_one_box() && !is_gated(); }

  __device__ void load(Address stage, Address barrier, bool shared) const {
    Slice::load(stage, barrier, shared);
    if (is_gated()) second_half().Slice::load(stage + half_bytes_, barrier, shared);
  }

  __device__ void prefetch() const {
    Slice::prefetch();
    if (is_gated()) second_half().Slice::prefetch();
  }

 private:
  [[nodiscard]] __device__ bool is_gated() const { return half_bytes_ != 0; }

  [[nodiscard]] __device__ LayerSlice second_half() const {
    LayerSlice half = *this;
    half.corner_.inner += k_major_ ? 0 : half_lines_;
    half.corner_.outer += k_major_ ? half_lines_ : 0;
    return half;
  }

  int half_lines_ = 0;  ///< From the first half to the second, in the operand.
  int half_bytes_ = 0;  ///< Likewise in the stage.
};

}  // namespace matdyno::cuda::hopper
