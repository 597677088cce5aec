#pragma once

#include <cstdint>

#include "backends/cuda/gemm/hopper/elements.cuh"
#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/hopper/ring.cuh"
#include "backends/cuda/gemm/hopper/wgmma.cuh"

namespace matdyno::cuda::hopper {

/// How a plain promoted product adds a k-block's sums to its totals.
struct UnitWeight {
  __device__ static void read(int /*stage*/) {}
  [[nodiscard]] __device__ static float add(float total, float sum, int /*index*/) {
    return total + sum;
  }
};

/// The main loop of a consumer warp, whose warpgroup multiplies 64 of the tile's rows.
template <class C>
class Multiplier : public RingReader<C> {
 public:
  __device__ Multiplier(const Params& params, Ring<C> ring, const Seat& seat, int warp, int lane)
      : RingReader<C>(ring, seat, lane),
        params_(params),
        row_offset_(warp / group_warps * panel_bytes) {}

  /// The sums as the matrix unit holds them.
  using Words = std::uint32_t[C::math == Math::fp16_narrow ? C::sum_count / 2 : C::sum_count];

  __device__ static void prepare(int /*first_block*/, Corner /*corner*/) {}

  /// Sums the ring's next `blocks` k-blocks, of which the last is still in flight on return.
  /// For `meanwhile`, see `with_pauses`.
  template <class Meanwhile>
  __device__ void start(Words& words, int blocks, Meanwhile meanwhile) {
    if constexpr (!overwrites) {
#pragma unroll
      for (std::uint32_t& word : words) word = pinned_zero();
    }
    if constexpr (overlaps_promotion(C::math, C::tile)) {
      run_overlapped(words, blocks, UnitWeight{}, [] {});
    } else if constexpr (is_promoted(C::math)) {
      run_promoted(words, blocks);
    } else {
      with_majors([&]<bool RowsKMajor, bool ColsKMajor>() {
        run_chained<RowsKMajor, ColsKMajor>(words, blocks, meanwhile);
      });
    }
  }

  __device__ void finish(Words& words, C::Sums& sums) {
    if constexpr (!is_promoted(C::math)) {
      wgmma_finish(words);
      release_previous();
    }
#pragma unroll
    for (int i = 0; i < C::sum_count; ++i) {
      if constexpr (C::math == Math::fp16_narrow) {
        const auto pair = bits_as<__half2>(words[i / 2]);
        sums[i] = i % 2 == 0 ? __low2float(pair) : __high2float(pair);
      } else if constexpr (C::math == Math::int8) {
        sums[i] = static_cast<C::Sum>(bits_as<std::int32_t>(words[i]));
      } else {
        sums[i] = bits_as<typename C::Sum>(words[i]);
      }
    }
  }

  /// Only for the compiler, which would otherwise keep `words` beside sums that were scaled.
  __device__ static void adopt(const C::Sums& sums, Words& words) {
#pragma unroll
    for (int i = 0; i < C::sum_count; ++i) words[i] = bits_as<std::uint32_t>(sums[i]);
  }

 protected:
  using RingReader<C>::ring_, RingReader<C>::release, RingReader<C>::no_stage;

  /// The first wgmma can drop the old sums, but these then stay in their registers until it comes.
  /// That is free only if the epilogue leaves them as they are.
  static constexpr bool overwrites = C::is_short && !C::is_layer;

  template <bool KMajor = true>
  [[nodiscard]] __device__ Descriptor<KMajor> rows() const {
    return Descriptor<KMajor>(ring_.rows() + row_offset_);
  }

  template <bool KMajor = true>
  [[nodiscard]] __device__ Descriptor<KMajor> cols() const {
    return Descriptor<KMajor>(ring_.cols());
  }

  template <class Visit>
  __device__ void with_majors(Visit visit) const {
    if constexpr (is_16_bit(C::math)) {
      const bool rows = !C::transposes_rows || params_.inputs[0].k_major;
      if constexpr (C::takes_col_panels) {
        if (!params_.inputs[1].k_major) {
          return rows ? visit.template operator()<true, false>()
                      : visit.template operator()<false, false>();
        }
      }
      if (!rows) return visit.template operator()<false, true>();
    }
    visit.template operator()<true, true>();
  }

  /// Keeps one k-block in flight while it waits for the one before, whose stage it then frees.
  template <bool RowsKMajor, bool ColsKMajor, class Meanwhile>
  __device__ void run_chained(Words& words, int blocks, Meanwhile meanwhile) {
    bool accumulate = !overwrites;
    with_pauses(blocks, meanwhile, [&] {
      wait_for_stage();
      wgmma_block<C::math, C::tile.widest_wgmma()>(words, rows<RowsKMajor>(), cols<ColsKMajor>(),
                                                   accumulate);
      accumulate = true;
      wgmma_wait<1>();
      release(previous_);
      previous_ = ring_.empty();
      ring_.advance();
    });
  }

  __device__ void wait_for_stage() {
    if (ring_.is_full()) return;
    // Loads are what is holding things up, so give the producers the last stage at once.
    if (params_.tuning.eager) {
      wgmma_wait<0>();
      release_previous();
    }
    ring_.wait_until_full();
  }

  /// While this warpgroup adds, the other has the matrix unit.
  __device__ void run_promoted(Words& totals, int blocks) {
#pragma unroll 1
    for (int block = 0; block < blocks; ++block) {
      Words words;
      ring_.wait_until_full();
      wgmma_block<C::math>(words, rows(), cols(), false);
      promote(words, totals);
    }
  }

  /// A lone warpgroup adds one k-block while the matrix unit has the next. `meanwhile` is called
  /// during the first.
  template <class Weights, class Meanwhile>
  __device__ void run_overlapped(Words& totals, int blocks, Weights weights, Meanwhile meanwhile) {
    struct Block {
      Weights weights;
      Address empty;
      Words words;
    };
    Block even{weights};
    Block odd{weights};
    const auto begin = [&](Block& block) {
      ring_.wait_until_full();
      // Behind the wgmmas, these loads would wait for shared memory.
      block.weights.read(ring_.stage());
      wgmma_block<C::math>(block.words, rows(), cols(), false);
      block.empty = ring_.empty();
      ring_.advance();
    };
    const auto end = [&]<int Pending>(Block& block) {
      wgmma_finish<Pending>(block.words);
      release(block.empty);
#pragma unroll
      for (int i = 0; i < C::sum_count; ++i) {
        totals[i] = __float_as_uint(
            block.weights.add(__uint_as_float(totals[i]), __uint_as_float(block.words[i]), i));
      }
    };

    begin(even);
    meanwhile();
#pragma unroll 1
    for (; blocks > 2; blocks -= 2) {
      begin(odd);
      end.template operator()<1>(even);
      begin(even);
      end.template operator()<1>(odd);
    }
    if (blocks == 2) {
      begin(odd);
      end.template operator()<1>(even);
      end.template operator()<0>(odd);
    } else {
      end.template operator()<0>(even);
    }
  }

  /// Ends the k-block in flight.
  __device__ void promote(Words& words, Words& totals) {
    wgmma_finish(words);
    release(ring_.empty());
#pragma unroll
    for (int i = 0; i < C::sum_count; ++i) {
      totals[i] = __float_as_uint(__uint_as_float(totals[i]) + __uint_as_float(words[i]));
    }
    ring_.advance();
  }

  __device__ void release_previous() {
    release(previous_);
    previous_ = no_stage;
  }

  const Params& params_;
  int row_offset_;
  Address previous_ = no_stage;  ///< The `empty` barrier of the k-block in flight.
};

}  // namespace matdyno::cuda::hopper
