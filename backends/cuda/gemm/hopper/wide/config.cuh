#pragma once

#include <type_traits>

#include "backends/cuda/gemm/hopper/config.cuh"
#include "backends/cuda/gemm/hopper/direct_store.cuh"
#include "backends/cuda/gemm/hopper/ring.cuh"
#include "backends/cuda/gemm/hopper/wide/fma.cuh"
#include "backends/cuda/gemm/hopper/wide/mma.cuh"

// fp32 and fp64 on the family's ring and schedule. Eight warps each multiply 32 rows of the tile.
namespace matdyno::cuda::hopper {

/// See `Multiplier`. Here nothing is in flight when `start` returns.
template <class C>
class WideMultiplier : public RingReader<C> {
 public:
  using Words = C::Sums;

  __device__ WideMultiplier(const Params& params, Ring<C> ring, const Seat& seat, int warp,
                            int lane)
      : RingReader<C>(ring, seat, lane),
        params_(params),
        warp_(params, C::first_row(warp), C::first_col(warp), lane) {}

  /// Of the next tile. A warp with no output leaves the arithmetic units to the others.
  __device__ void prepare(int first_block, Corner corner) {
    const bool has_output =
        corner.outer < params_.output.rows && corner.inner < params_.output.cols;
    k_left_ = has_output ? params_.k - (first_block * C::block_depth) : 0;
  }

  template <class Meanwhile>
  __device__ void start(Words& sums, int blocks, Meanwhile meanwhile) {
    Ring<C>& ring = this->ring_;
#pragma unroll
    for (auto& sum : sums) sum = 0;
    with_pauses(blocks, meanwhile, [&] {
      ring.wait_until_ready(params_.to_turn);
      if (k_left_ > 0) warp_.add(sums, ring.rows(), ring.cols(), k_left_);
      k_left_ -= C::block_depth;
      __syncwarp();
      this->release(ring.empty());
      ring.advance();
    });
  }

  __device__ void finish(const Words& words, C::Sums& sums) const {
#pragma unroll
    for (int i = 0; i < C::sum_count; ++i) sums[i] = words[i];
  }

 private:
  const Params& params_;
  C::Warp warp_;
  int k_left_ = 0;
};

/// See `Epilogue`. A warp stores at once, while the other warpgroup multiplies.
template <class C>
class WideEpilogue {
 public:
  static constexpr bool takes_steps = false;
  static constexpr bool has_short_way = false;

  __device__ WideEpilogue(const Params& params, Address shared, int warp, int /*lane*/)
      : params_(params), spare_word_(shared + (barrier_bytes / 2) + (8 * warp)) {}

  __device__ void expect(Corner corner) const {
    prefetch_c<C::rows_of_warp, C::cols_of_warp>(params_.output, corner, unhoisted_lane());
  }

  __device__ void take(C::Sums& sums, Corner corner) const {
    const auto lane = static_cast<int>(unhoisted_lane());
    corner.inner += C::Warp::own_col(lane);
    corner.outer += C::Warp::own_row(lane);
    if (params_.output_is_aligned) {
      store_directly<typename C::Warp, typename C::Sum, true>(sums, params_.output, corner);
    } else {
      store_directly<typename C::Warp, typename C::Sum, false>(sums, params_.output, corner);
    }
  }

  [[nodiscard]] __device__ Address spare_word() const { return spare_word_; }
  [[nodiscard]] __device__ static bool has_steps() { return false; }
  __device__ static void hold_nothing() {}
  __device__ static void close() {}

 private:
  const Params& params_;
  Address spare_word_;
};

template <Math M, int Rows, int Cols, Form F>
struct WideConfig : Config<M, Rows, Cols, false, F> {
  using Base = Config<M, Rows, Cols, false, F>;
  template <class C>
  using MainLoop = WideMultiplier<C>;
  template <class C>
  using WayOut = WideEpilogue<C>;

  static constexpr int rows_of_warp = 32;
  static constexpr int warps_down = Rows / rows_of_warp;
  static constexpr int cols_of_warp = Cols * warps_down / Base::consumer_warps;
  /// Warps w and w + 4 share a scheduler. One of them lies in each half of the tile, so that a
  /// tile which an edge cuts short takes less time.
  static constexpr int first_row(int warp) { return warp % warps_down * rows_of_warp; }
  static constexpr int first_col(int warp) { return warp / warps_down * cols_of_warp; }

  using Warp = std::conditional_t<M == Math::fp32, FmaWarp<cols_of_warp>, MmaWarp<cols_of_warp>>;
  using Sum = Warp::Sum;
  static constexpr int sum_count = cols_of_warp;
  using Sums = Sum[sum_count];
};

}  // namespace matdyno::cuda::hopper
