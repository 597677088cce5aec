#pragma once

// What the parallel kernel knows of a part of a window, for CUDA and HIP.

#include <cstdint>
#include <limits>

#include "backends/gpu/pool/reducers.cuh"

namespace matdyno::gpu {

/// One thread's sums.
template <class P>
struct SharedSums {
  using Pack = P;
  Average<Pack> average;

  template <int count, class Load>
  __device__ void add(const Tap<Pack> (&taps)[count], bool /*indices*/, Load /*load_again*/) {
    average.add(taps);
  }
};

/// One thread's maxima. Offsets take long to find, and so are right only where they matter: if
/// indices are wanted, and for a maximum of zero.
template <class P>
struct SharedMaxima {
  using Pack = P;
  Pack best = neutral<PoolOp::max, Pack>();
  int offsets[Pack::lanes] = {};

  template <int count, class Load>
  __device__ void add(const Tap<Pack> (&taps)[count], bool indices, Load load_again) {
    Pack next = best;
#pragma unroll
    for (const Tap<Pack>& tap : taps) next = larger(next, tap.values);
    std::uint32_t new_zeros = 0;
#pragma unroll
    for (int i = 0; i < Pack::word_count; ++i) {
      const std::uint32_t before = Maximum<Pack>::zeros_in(best.words.at[i]);
      const std::uint32_t now = Maximum<Pack>::zeros_in(next.words.at[i]);
      // A zero keeps its sign.
      next.words.at[i] |= best.words.at[i] & before & now;
      new_zeros |= now & ~before;
    }
    best = indices || new_zeros != 0 ? with_offsets(count, load_again) : next;
  }

 private:
  template <class Load>
  __device__ Pack with_offsets(int count, Load load) {
    IndexedMaximum<Pack> exact;
#pragma unroll
    for (int lane = 0; lane < Pack::lanes; ++lane) {
      exact.best[lane] = best[lane];
      exact.offsets[lane] = offsets[lane];
    }
#pragma unroll 1
    for (int i = 0; i < count; ++i) {
      const Tap<Pack> tap[] = {load(i)};
      exact.add(tap);
    }
#pragma unroll
    for (int lane = 0; lane < Pack::lanes; ++lane) offsets[lane] = exact.offsets[lane];
    return exact.result(1);
  }
};

/// One channel's sum over some of the taps.
struct PartialSum {
  static constexpr PoolOp op = PoolOp::avg;
  template <class Pack>
  using Share = SharedSums<Pack>;

  float sum;

  template <class Pack>
  __device__ static PartialSum of(const Share<Pack>& share, int lane, int /*fold*/, int /*place*/) {
    return {share.average.sums[lane]};
  }

  __device__ static PartialSum of_no_taps() { return {0}; }

  __device__ void merge(PartialSum other) { sum += other.sum; }
  __device__ float result(int divisor) const { return sum / static_cast<float>(divisor); }
  __device__ void store_index(const PoolArgs& /*args*/, std::uint64_t /*at*/,
                              std::int64_t /*first_tap*/) const {}
};

/// One channel's maximum over some of the taps. Its offset settles ties, and so a zero's sign.
struct alignas(8) PartialMaximum {
  static constexpr PoolOp op = PoolOp::max;
  template <class Pack>
  using Share = SharedMaxima<Pack>;

  float best;
  int offset;

  /// A tap of the share stands for `fold` positions, of which the lane has number `place`.
  template <class Pack>
  __device__ static PartialMaximum of(const Share<Pack>& share, int lane, int fold, int place) {
    return {share.best[lane], share.offsets[lane] * fold + place};
  }

  __device__ static PartialMaximum of_no_taps() {
    return {-std::numeric_limits<float>::infinity(), std::numeric_limits<int>::max()};
  }

  __device__ void merge(PartialMaximum other) {
    const bool is_later = other.offset > offset;
    const bool wins =
        replaces(is_later ? other.best : best, is_later ? best : other.best) == is_later;
    best = wins ? other.best : best;
    offset = wins ? other.offset : offset;
  }

  __device__ float result(int /*divisor*/) const { return best; }
  __device__ void store_index(const PoolArgs& args, std::uint64_t at,
                              std::int64_t first_tap) const {
    if (args.geometry.indices) args.operands.indices[at] = first_tap + offset;
  }
};

}  // namespace matdyno::gpu
