#pragma once

#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/hopper/ptx.cuh"
#include "backends/cuda/gemm/hopper/tile.hpp"

namespace matdyno::cuda::hopper {

/// Scales by tensor or by row in a plain fp8 kernel. A warp asks for its own before a tile, and the
/// columns' wait spread over its lanes, so they take few registers and no shared memory.
template <class C>
class LineScales {
 public:
  __device__ LineScales(const Params& params, Corner corner) : params_(params) {
    if (!exist()) return;
    wait_for_earlier_kernels();
    const auto lane = static_cast<int>(unhoisted_lane());
    load(of_rows_, 0, corner.layer, [&](int i) { return corner.outer + C::row_of(lane / 4, i); });
    load(of_cols_, 1, corner.layer,
         [&](int i) { return corner.inner + lane + (i * warp_threads); });
  }

  __device__ void apply(C::Sums& sums) const {
    if constexpr (may_exist) {
      if (!exist()) return;
      if (params_.scales[1].layout.line_stride == 0) {
        const float factor = of_rows_[0] * of_cols_[0];
#pragma unroll
        for (float& sum : sums) sum *= factor;
        return;
      }
      const int first = 2 * static_cast<int>(unhoisted_lane() % 4);
#pragma unroll
      for (int i = 0; i < C::cols / 4; ++i) {
        const int col = (i / 2 * 8) + (i % 2);
        const float of_col =
            __shfl_sync(~0U, of_cols_[col / warp_threads], first + (col % warp_threads));
#pragma unroll
        for (int half = 0; half < 2; ++half)
          sums[(i / 2 * 4) + (2 * half) + (i % 2)] *= of_rows_[half] * of_col;
      }
    }
  }

 private:
  static constexpr bool may_exist = is_fp8(C::math) && !C::is_layer;
  static constexpr int col_words = (C::cols + warp_threads - 1) / warp_threads;

  [[nodiscard]] __device__ bool exist() const {
    return may_exist && params_.scales[0].data != nullptr;
  }

  /// Lines past an edge stand in for the last one.
  template <int Count, class Line>
  __device__ void load(float (&factors)[Count], int operand, int matrix, Line line) const {
    const Scales& scales = params_.scales[operand];
    const unsigned last = (params_.inputs[operand].extent - 1) * scales.layout.line_stride;
    const float* first = scales.address(matrix, 0);
    // Or each load works it out anew.
    asm("" : "+l"(first));
#pragma unroll
    for (int i = 0; i < Count; ++i) factors[i] = first[min(static_cast<unsigned>(line(i)), last)];
  }

  const Params& params_;
  float of_rows_[2] = {}, of_cols_[col_words] = {};
};

}  // namespace matdyno::cuda::hopper
