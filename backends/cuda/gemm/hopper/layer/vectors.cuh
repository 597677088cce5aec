#pragma once

#include <cstdint>

#include "backends/cuda/gemm/hopper/elements.cuh"
#include "backends/cuda/gemm/hopper/layer/patch.cuh"
#include "backends/cuda/gemm/hopper/layer/ptx.cuh"
#include "backends/gpu/gemm/elements.cuh"

namespace matdyno::cuda::hopper {

/// A tile's alpha, scales and bias, as a factor for each row and a factor and an addend for each
/// column. A producer warp fetches them while the tile is multiplied, and hands them over through
/// shared memory.
template <class C>
class Vectors {
 public:
  __device__ Vectors(const LayerParams& params, Address shared)
      : params_(params), shared_(shared) {}

  [[nodiscard]] __device__ bool exist() const { return params_.room.col_vectors != 0; }

  __device__ void create_barriers() const {
    barrier_init(full(), warp_threads);
    barrier_init(empty(), C::consumer_warps);
  }

  /// Called by a whole warp. Lines past an edge stand in for the last one.
  __device__ void fetch(const Patch& patch, int matrix, int lane) {
    constexpr int row_words = C::rows / warp_threads;
    const auto row_at = [&](int i) {
      return min(patch.row + lane + (i * warp_threads), params_.inputs[0].extent - 1);
    };
    const auto col_at = [&](int i) {
      return line_in_column<C::cols>(params_, patch.col, lane + (i * warp_threads));
    };
    // The wait lasts a whole tile.
    while (!barrier_test(empty(), lap_ ^ 1U)) __nanosleep(256);
    // A vector holds a thread's columns of two groups of eight.
    const Address own_col =
        4 * ((lane / 16 * 16) + (lane % 8 / 2 * 4) + (lane / 8 % 2 * 2) + (lane % 2));
    if (has_scales()) {
      copy_scales<row_words>(0, matrix, row_at, row_factors() + (4 * lane));
      copy_scales<col_words>(1, matrix, col_at, col_factors() + own_col);
    }
    if (has_bias_of_rows()) {
      copy_bias<row_words>(matrix, row_at, row_addends() + (4 * lane));
    } else if (params_.bias != nullptr) {
      copy_bias<col_words>(matrix, col_at, col_addends() + own_col);
    }
    wait_for_copies();
    barrier_arrive(full());
    lap_ ^= 1U;
  }

  __device__ void apply(C::Sums& sums, int warp) {
    const unsigned lane = unhoisted_lane();
    const Address row = 4 * ((warp * warp_rows) + (lane / 4));
    barrier_wait(full(), lap_);
    float factors[2] = {params_.alpha, params_.alpha};
    if (has_scales()) {
      const bool by_col = params_.scales[1].layout.line_stride != 0;
      const float of_all = by_col ? 1 : load_shared_float(col_factors());
#pragma unroll
      for (int half = 0; half < 2; ++half)
        factors[half] *= of_all * load_shared_float(row_factors() + row + (32 * half));
      if (by_col)
        for_each_col(col_factors(), lane, [&](int i, float factor) { sums[i] *= factor; });
    }
    if (params_.bias != nullptr && !has_bias_of_rows()) {
      for_each_col(col_addends(), lane, [&](int i, float addend) {
        sums[i] = fmaf(sums[i], factors[i / 2 % 2], addend);
      });
    } else {
      float addends[2] = {};
#pragma unroll
      for (int half = 0; half < 2 && has_bias_of_rows(); ++half)
        addends[half] = load_shared_float(row_addends() + row + (32 * half));
#pragma unroll
      for (int i = 0; i < C::sum_count; ++i)
        sums[i] = fmaf(sums[i], factors[i / 2 % 2], addends[i / 2 % 2]);
    }
    release();
  }

  /// For a warp that has no rows in the tile.
  __device__ void pass() {
    barrier_wait(full(), lap_);
    release();
  }

 private:
  static constexpr int warp_bytes = 4 * warp_threads;
  static constexpr int col_words = (C::cols + warp_threads - 1) / warp_threads;

  [[nodiscard]] __device__ Address full() const { return shared_ + LayerRoom::vector_barriers; }
  [[nodiscard]] __device__ Address empty() const { return full() + 8; }
  [[nodiscard]] __device__ Address row_factors() const { return shared_ + LayerRoom::row_factors; }
  [[nodiscard]] __device__ Address col_factors() const {
    return shared_ + params_.room.col_vectors;
  }
  [[nodiscard]] __device__ Address col_addends() const {
    return col_factors() + (col_words * warp_bytes);
  }
  [[nodiscard]] __device__ Address row_addends() const {
    return col_addends() + (col_words * warp_bytes);
  }

  [[nodiscard]] __device__ bool has_scales() const {
    return C::block_depth == line_bytes && params_.scales[0].data != nullptr &&
           params_.room.block_scales == 0;
  }

  [[nodiscard]] __device__ bool has_bias_of_rows() const {
    return layer_can_swap(C::math, C::tile) && params_.bias != nullptr && params_.bias_of_rows;
  }

  /// Visits the index of each sum, with its column's value.
  template <class Visit>
  __device__ static void for_each_col(Address values, unsigned lane, Visit visit) {
#pragma unroll
    for (int first = 0; first < C::sum_count; first += 8) {
      const auto quad =
          bits_as<gpu::Quad<float>>(load_shared_vector(values + (16 * (lane % 4)) + (8 * first)));
#pragma unroll
      for (int i = 0; i < 8; ++i) visit(first + i, quad.at[(i / 4 * 2) + (i % 2)]);
    }
  }

  __device__ void release() {
    __syncwarp();
    if (elect_one()) barrier_arrive(empty());
    __syncwarp();
    lap_ ^= 1U;
  }

  /// Each lane copies a word for each of its `line`s.
  template <int Words, class Line>
  __device__ void copy_scales(int operand, int matrix, Line line, Address to) const {
#pragma unroll 1
    for (int i = 0; i < Words; ++i)
      copy_word(to + (i * warp_bytes), params_.scales[operand].address(matrix, line(i)));
  }

  template <int Words, class Line>
  __device__ void copy_bias(int matrix, Line line, Address to) const {
    const std::int64_t start = std::int64_t{matrix} * params_.n;
    const Type type = params_.output.type;
    if (type == Type::fp32) {
#pragma unroll 1
      for (int i = 0; i < Words; ++i)
        copy_word(to + (i * warp_bytes), static_cast<const float*>(params_.bias) + start + line(i));
      return;
    }
    // All loads start before the first is waited for.
    std::uint16_t bits[Words];
#pragma unroll
    for (int i = 0; i < Words; ++i)
      bits[i] = static_cast<const std::uint16_t*>(params_.bias)[start + line(i)];
#pragma unroll
    for (int i = 0; i < Words; ++i)
      store_shared_float(to + (i * warp_bytes), gpu::widen(bits[i], type));
  }

  const LayerParams& params_;
  Address shared_;
  std::uint32_t lap_ = 0;
};

/// Asks L2 for a block's first scales and bias, while the kernel before is still running. The lanes
/// of a warp spread out over the tile.
template <class C>
__device__ void prefetch_vectors(const LayerParams& params, const Work& work, const Patch& patch,
                                 int lane) {
  const auto spread = [&](int extent) { return lane * (extent - 1) / (warp_threads - 1); };
  const int row = min(patch.row + spread(C::rows), params.inputs[0].extent - 1);
  const int col = line_in_column<C::cols>(params, patch.col, spread(C::cols));
  if (params.bias != nullptr) {
    const std::int64_t at =
        (std::int64_t{work.batch} * params.n) + (params.bias_of_rows ? row : col);
    prefetch_line(static_cast<const char*>(params.bias) + (at * params.output.element_bytes()));
  }
  if (C::block_depth != line_bytes || params.scales[0].data == nullptr) return;
  prefetch_line(params.scales[0].address(work.batch, row, work.k_begin));
  prefetch_line(params.scales[1].address(work.batch, col, work.k_begin));
}

}  // namespace matdyno::cuda::hopper
