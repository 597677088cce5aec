#pragma once

#include "backends/cuda/gemm/hopper/layer/patch.cuh"
#include "backends/cuda/gemm/hopper/layer/ptx.cuh"

// A k-block of an 8-bit type is one block of scales deep, so its scales travel with its stage.
namespace matdyno::cuda::hopper {

static_assert(scale_block_side == line_bytes);

/// Where each stage's scales lie in shared memory.
template <class C>
class ScaleRoom {
 public:
  static constexpr int col_scales = C::cols / scale_run(C::tile);

  __device__ ScaleRoom(const LayerParams& params, Address shared)
      : shared_(shared), start_(shared + params.room.block_scales) {}

  [[nodiscard]] __device__ Address rows(int stage) const {
    return start_ + (stage * LayerRoom::stage_scale_bytes(C::tile));
  }

  [[nodiscard]] __device__ Address cols(int stage) const {
    if constexpr (is_narrow(C::tile)) return rows(stage) + (4 * C::rows);
    return shared_ + LayerRoom::wide_col_scales + (16 * stage);
  }

 private:
  static_assert(is_narrow(C::tile) || LayerRoom::wide_col_scales + (16 * C::tile.stages(false)) <=
                                          LayerRoom::row_factors);

  Address shared_, start_;
};

/// A whole warp copies a tile's scales word by word, which asks no alignment or padding of them.
/// `step` is 1 or -1, as the `Producer`s take the k-blocks.
template <class C>
__device__ void load_block_scales(const LayerParams& params, const LayerWork& work,
                                  const Patch& patch, int step, Ring<C>& ring, ScaleRoom<C> room,
                                  int lane) {
  constexpr int row_words = C::rows / warp_threads;
  const Scales& of_rows = params.scales[0];
  const Scales& of_cols = params.scales[1];
  const int block = work.k_begin + (step < 0 ? work.k_count - 1 : 0);
  const float* rows = of_rows.address(work.batch, 0, block);
  int row_at[row_words];
#pragma unroll
  for (int i = 0; i < row_words; ++i) {
    const int row = min(patch.row + lane + (i * warp_threads), params.inputs[0].extent - 1);
    row_at[i] = static_cast<int>(of_rows.layout.at(0, row));
  }
  const float* cols = of_cols.address(
      work.batch, line_in_column<C::cols>(params, patch.col, lane * scale_run(C::tile)), block);
#pragma unroll 1
  for (int left = work.k_count; left > 0; --left, ring.advance()) {
    ring.wait_until_empty();
    // A stage comes free just as the consumers begin to add, for which they need every issue slot.
    if constexpr (C::cols == 256) __nanosleep(100);
#pragma unroll
    for (int i = 0; i < row_words; ++i)
      copy_word(room.rows(ring.stage()) + (4 * (lane + (i * warp_threads))), rows + row_at[i]);
    if (lane < room.col_scales) copy_word(room.cols(ring.stage()) + (4 * lane), cols);
    barrier_arrive_after_copies(ring.full());
    rows += step * of_rows.layout.block_stride;
    cols += step * of_cols.layout.block_stride;
  }
}

/// The factors of one thread's sums in one k-block.
template <class C>
class BlockWeights {
 public:
  __device__ BlockWeights(ScaleRoom<C> room, int warp, int lane)
      : room_(room),
        row_byte_(4 * ((warp * warp_rows) + (lane / 4))),
        col_byte_(narrow ? 8 * (lane % 4) : 0) {}

  __device__ void read(int stage) {
    // Or ptxas may wait for these loads between two wgmmas. The other warpgroup's then get in
    // between, both finish together, and the matrix unit idles while they add.
    __syncwarp();
    const Address rows = room_.rows(stage) + row_byte_;
    const float upper = load_shared_float(rows);
    const float lower = load_shared_float(rows + (4 * 8));
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const int word = narrow ? (i / 2 * 8) + (i % 2) : i;
      const float of_col = load_shared_float(room_.cols(stage) + col_byte_ + (4 * word));
      weights_[0][i] = upper * of_col;
      weights_[1][i] = lower * of_col;
    }
    // Or they are worked out when the sums have come, and the matrix unit waits.
#pragma unroll
    for (int i = 0; i < count; ++i) asm volatile("" : "+f"(weights_[0][i]), "+f"(weights_[1][i]));
  }

  [[nodiscard]] __device__ float add(float total, float sum, int index) const {
    const int col = narrow ? (index / 4 * 2) + (index % 2) : 2 * index / scale_run(C::tile);
    return fmaf(weights_[index / 2 % 2][col], sum, total);
  }

 private:
  static constexpr bool narrow = is_narrow(C::tile);
  static constexpr int count = narrow ? C::cols / 4 : ScaleRoom<C>::col_scales;

  ScaleRoom<C> room_;
  int row_byte_, col_byte_;
  float weights_[2][count];
};

}  // namespace matdyno::cuda::hopper
