#pragma once

#include <cstdint>

#include "backends/cuda/gemm/hopper/layer/block_scales.cuh"
#include "backends/cuda/gemm/hopper/multiply.cuh"

namespace matdyno::cuda::hopper {

/// How a promoted product adds a k-block's sums to its totals, unless it has block scales.
struct Unweighted {
  __device__ void read(int /*stage*/) {}
  [[nodiscard]] __device__ static float add(float total, float sum, int /*index*/) {
    return total + sum;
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
    } else if (C::math == Math::int8_promoted || layer_.room.block_scales != 0) {
      run(words, blocks, BlockWeights<C>({layer_, this->ring_.shared()}, warp_, this->lane_),
          meanwhile);
    } else {
      run(words, blocks, Unweighted{}, meanwhile);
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

  /// A warpgroup waits for its products, adds them, and only then asks for more. That chain sets
  /// the pace, so all else happens during the wait, and no branch parts the additions from the next
  /// request: a k-block's last part is added at the start of the next.
  template <class Weights, class Meanwhile>
  __device__ void run(Base::Words& totals, int blocks, Weights weights, Meanwhile meanwhile) {
    Ring<C>& ring = this->ring_;
    std::uint32_t words[part_count];
    const auto add = [&](int part) {
#pragma unroll
      for (int i = 0; i < part_count; ++i) {
        const int index = (part * part_count) + i;
        const float sum = C::math == Math::int8_promoted
                              ? static_cast<float>(bits_as<std::int32_t>(words[i]))
                              : __uint_as_float(words[i]);
        totals[index] = __float_as_uint(weights.add(__uint_as_float(totals[index]), sum, index));
      }
    };
    int issued = 0;
    const auto multiply = [&](auto at_start, auto at_end) {
#pragma unroll
      for (int part = 0; part < parts; ++part) {
        wgmma_block<C::math, true, true>(words, ring.rows() + this->row_offset_,
                                         ring.cols() + (part * 2 * part_count * line_bytes), false);
        if (part == 0) {
          weights.read(ring.stage());
          at_start();
        }
        if (part == parts - 1) break;
        wgmma_finish(words);
        add(part);
      }
      ++issued;
      at_end();
      const Address spent = ring.empty();
      ring.advance();
      const bool is_ready = ring.is_full() || issued == blocks;
      wgmma_finish(words);
      this->release(spent);
      if (!is_ready) ring.wait_until_full();
    };
    const auto nothing = [] {};
    const auto clear = [&] {
#pragma unroll
      for (std::uint32_t& total : totals) total = pinned_zero();
    };

    ring.wait_until_full();
    multiply(clear, nothing);
#pragma unroll 1
    for (int pause = 2; issued < blocks;) {
#pragma unroll 1
      while (issued + 1 < pause) {  // NOLINT(bugprone-infinite-loop): `multiply` counts.
        add(parts - 1);
        multiply(nothing, nothing);
      }
      add(parts - 1);
      multiply(nothing, [&] { pause = meanwhile(issued); });
    }
    if (blocks == 1) meanwhile(1);
    add(parts - 1);
  }

  const LayerParams& layer_;
  int warp_;
};

}  // namespace matdyno::cuda::hopper
