#pragma once

#include <cstdint>

#include "backends/cuda/gemm/hopper/multiply.cuh"
#include "backends/cuda/gemm/hopper/turned/row_reader.cuh"

namespace matdyno::cuda::hopper {

/// The main loop for a row operand that wgmma could not read from shared memory.
template <class C>
class TurnedMultiplier : public Multiplier<C> {
  using Base = Multiplier<C>;
  using Base::ring_, Base::params_, Base::previous_, Base::release;

 public:
  __device__ TurnedMultiplier(const Params& params, Ring<C> ring, const Seat& seat, int warp,
                              int lane)
      : Base(params, ring, seat, warp, lane), reader_(warp, lane) {}

  template <class Meanwhile>
  __device__ void start(Base::Words& words, int blocks, Meanwhile meanwhile) {
#pragma unroll
    for (std::uint32_t& word : words) word = pinned_zero();
    if constexpr (is_promoted(C::math)) {
#pragma unroll 1
      for (int block = 0; block < blocks; ++block) add_promoted(words);
    } else {
      with_pauses(blocks, meanwhile, [&] { add_chained(words); });
    }
  }

 private:
  template <int First, int Steps>
  __device__ void issue(Base::Words& words, bool accumulate) const {
    RowFragment rows[Steps];
#pragma unroll
    for (int i = 0; i < Steps; ++i) reader_.read(rows[i], ring_.rows(), First + i);
    const Descriptor<true> cols(ring_.cols());
    wgmma_begin();
#pragma unroll
    for (int i = 0; i < Steps; ++i)
      wgmma<C::math>(words, rows[i], cols.at_step(First + i), accumulate || i > 0);
    wgmma_commit();
  }

  /// One half of a k-block is read while the other is multiplied.
  __device__ void add_chained(Base::Words& words) {
    constexpr int half = steps_per_block / 2;
    ring_.wait_until_ready(params_.to_turn);
    issue<0, half>(words, true);
    wgmma_wait<1>();
    release(previous_);
    issue<half, half>(words, true);
    wgmma_wait<1>();
    previous_ = ring_.empty();
    ring_.advance();
  }

  __device__ void add_promoted(Base::Words& totals) {
    typename Base::Words words;
    ring_.wait_until_ready(params_.to_turn);
    issue<0, steps_per_block>(words, false);
    this->promote(words, totals);
  }

  RowReader<C> reader_;
};

}  // namespace matdyno::cuda::hopper
