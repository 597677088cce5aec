#pragma once

#include <cstdint>
#include <type_traits>

#include "backends/cuda/gemm/hopper/layer/block_scales.cuh"
#include "backends/cuda/gemm/hopper/multiply.cuh"

namespace matdyno::cuda::hopper {

/// How a promoted product adds a k-block's sums to its totals, unless it has block scales.
struct TensorWeight {
  float factor;

  __device__ void read(int /*stage*/) {}
  [[nodiscard]] __device__ float add(float total, float sum, int /*index*/) const {
    return fmaf(factor, sum, total);
  }
};

/// A layer's main loop. Only that of promoted types differs from a plain product's.
template <class C>
class LayerMultiplier : public Multiplier<C> {
  using Base = Multiplier<C>;

 public:
  __device__ LayerMultiplier(const LayerParams& params, Ring<C> ring, const Seat& seat, int warp,
                             int lane)
      : Base(params, ring, seat, warp, lane), layer_(params), warp_(warp) {}

  template <class Meanwhile>
  __device__ void start(Base::Words& words, int blocks, Meanwhile meanwhile) {
    if constexpr (!is_promoted(C::math)) {
      Base::start(words, blocks, meanwhile);
    } else {
      this->ring_.wait_until_full();
      if (C::math == Math::int8_promoted || layer_.room.block_scales != 0) {
        promote_all(words, blocks,
                    BlockWeights<C>({layer_, this->ring_.shared()}, warp_, this->lane_), meanwhile);
      } else {
        promote_all(words, blocks, TensorWeight{layer_.tensor_factor()}, meanwhile);
      }
    }
  }

  /// Passes over the ring's next `blocks` k-blocks.
  __device__ void skip(int blocks) {
#pragma unroll 1
    for (int block = 0; block < blocks; ++block, this->ring_.advance()) {
      this->ring_.wait_until_full();
      this->release(this->ring_.empty());
    }
  }

 private:
  /// The widest tiles have the registers for only half of their columns at a time.
  static constexpr int parts = C::cols > 192 ? 2 : 1;
  static constexpr int part_count = C::sum_count / parts;

  template <class Weights, class Meanwhile>
  __device__ void promote_all(Base::Words& totals, int blocks, Weights weights,
                              Meanwhile meanwhile) {
    if constexpr (overlaps_promotion(C::math, C::tile)) {
#pragma unroll
      for (std::uint32_t& total : totals) total = 0;
      this->run_overlapped(totals, blocks, weights, [&] { meanwhile(blocks); });
    } else {
      run(totals, blocks, weights, meanwhile);
    }
  }

  /// A warpgroup waits for its products, adds them, and only then asks for more. That chain sets
  /// the pace, so all else happens during a wait, `meanwhile` during the first.
  template <class Weights, class Meanwhile>
  __device__ void run(Base::Words& totals, int blocks, Weights weights, Meanwhile meanwhile) {
    Ring<C>& ring = this->ring_;
    std::uint32_t words[part_count];
    auto rows = this->rows();
    auto cols = this->cols();
    const auto add = [&](int part, bool is_first) {
#pragma unroll
      for (int i = 0; i < part_count; ++i) {
        const int index = (part * part_count) + i;
        const float sum = C::math == Math::int8_promoted
                              ? static_cast<float>(bits_as<std::int32_t>(words[i]))
                              : __uint_as_float(words[i]);
        const float total = is_first ? 0 : __uint_as_float(totals[index]);
        totals[index] = __float_as_uint(weights.add(total, sum, index));
      }
    };
    const auto add_block = [&](auto is_first, bool is_last) {
#pragma unroll
      for (int part = 0; part < parts; ++part) {
        wgmma_block<C::math>(words, rows, cols.after_lines(part * 2 * part_count), false);
        if (part == 0) weights.read(ring.stage());
        if (part == 0 && is_first) meanwhile(blocks);
        if (part == parts - 1) break;
        wgmma_finish(words);
        add(part, is_first);
      }
      const Address spent = ring.empty();
      ring.advance();
      rows = this->rows();
      cols = this->cols();
      rows.pin();
      cols.pin();
      const bool is_ready = ring.is_full() || is_last;
      wgmma_finish(words);
      this->release(spent);
      if (!is_ready) ring.wait_until_full();
      add(parts - 1, is_first);
    };

    add_block(std::true_type{}, blocks == 1);
#pragma unroll 1
    for (int left = blocks - 1; left > 0; --left) add_block(std::false_type{}, left == 1);
  }

  const LayerParams& layer_;
  int warp_;
};

}  // namespace matdyno::cuda::hopper
