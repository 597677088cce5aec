#pragma once

// Maxima in 3D where each window shares its last plane with the next along the outer axis. A thread
// makes a run of such outputs, and loads each plane once. For CUDA and HIP.

#include <algorithm>
#include <cstdint>

#include "backends/gpu/pool/kernels.cuh"

namespace matdyno::gpu {

/// The taps of a thread's windows, plane by plane.
template <class Pack>
class Planes {
  using Stored = typename Pack::Stored;
  static constexpr int side = unrolled_window;

 public:
  struct Loaded {
    Pack taps[side * side];
  };

  __device__ Planes(const PoolArgs& args, const Place& at) : args_(args) {
    const Taps middle = Unrolled<true>::taps(args.geometry.middle, at.middle);
    const Taps inner = Unrolled<true>::taps(args.geometry.inner, at.inner);
    first_ = static_cast<const Stored*>(args.operands.input) +
             args.input.element(at.image, 0, middle.first, inner.first, at.channel);
#pragma unroll
    for (int tap = 0; tap < side; ++tap) {
      row_bytes_[tap] = step_to(tap, middle, args.input.middle * sizeof(Stored));
      column_bytes_[tap] = step_to(tap, inner, args.input.inner * sizeof(Stored));
    }
  }

  /// In place of a plane in the padding comes its neighbour, which changes no maximum.
  __device__ const Stored* address(int plane, int row, int column) const {
    const std::uint32_t inside = std::min(std::max(plane, 0), args_.geometry.outer.size - 1);
    const Stored* start =
        first_ + std::uint64_t{inside} * static_cast<std::uint32_t>(args_.input.outer);
    return reinterpret_cast<const Stored*>(reinterpret_cast<const char*>(start) + row_bytes_[row] +
                                           column_bytes_[column]);
  }

  /// Neighbouring threads ask for the other taps.
  __device__ void prefetch(int plane) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) prefetch_line(address(plane, i / 2, i % 2));
  }

  __device__ Loaded load(int plane) const {
    Loaded loaded{};
#pragma unroll
    for (int i = 0; i < side * side; ++i)
      loaded.taps[i] = Pack::load(address(plane, i / side, i % side));
    return loaded;
  }

  /// Of the window that starts at `plane`, in PyTorch's order.
  __device__ Pack exact_maximum(int plane) const {
    Maximum<Pack> maximum;
#pragma unroll 1
    for (int i = 0; i < side; ++i) {
      const Loaded loaded = load(plane + i);
      Tap<Pack> taps[side * side] = {};
#pragma unroll
      for (int tap = 0; tap < side * side; ++tap) taps[tap].values = loaded.taps[tap];
      maximum.add(taps);
    }
    return maximum.result(1);
  }

 private:
  const PoolArgs& args_;
  const Stored* first_;
  std::uint32_t row_bytes_[side], column_bytes_[side];
};

/// Takes maxima without regard to the sign of a zero, and tells where that may have mattered.
template <class Pack>
class HastyMaxima {
 public:
  __device__ Pack of(const typename Planes<Pack>::Loaded& plane) {
    Pack best = plane.taps[0];
#pragma unroll
    for (const Pack& tap : plane.taps) {
      if (&tap != plane.taps) best = larger(best, tap);
#pragma unroll
      for (int i = 0; i < Pack::word_count; ++i) bits_of_taps_[i % 2] |= tap.words.at[i];
    }
    return best;
  }

  __device__ void store(const Pack& maximum, typename Pack::Stored* to) {
    maximum.store(to);
#pragma unroll
    for (const std::uint32_t word : maximum.words.at) zeros_ |= Maximum<Pack>::zeros_in(word);
  }

  /// Signed data seldom has a maximum of zero, and that of a ReLU has no signs.
  __device__ bool are_exact() const {
    return (zeros_ & (bits_of_taps_[0] | bits_of_taps_[1])) == 0;
  }

 private:
  std::uint32_t bits_of_taps_[2] =
      {};  // Two, as one chain of operations would hold up the next loads.
  std::uint32_t zeros_ = 0;
};

template <class Pack>
__global__ void __launch_bounds__(max_threads_of(Pack::access, Pack::type), sliding_blocks_per_unit)
    sliding_pool_kernel(const PoolArgs args) {
  const PoolGeometry& g = args.geometry;
  const Place at = find_place<Unrolled<true>>(args.bricks, Pack::lanes);
  if (!at.is_inside<true>(g)) return;
  const int first = args.slides.start(at.outer);
  const int end = args.slides.start(at.outer + 1);
  const int last_plane = g.outer.start(end - 1) + 2;
  const int first_plane = g.outer.start(first);
  const Planes<Pack> planes(args, at);
  auto* output = static_cast<typename Pack::Stored*>(args.operands.output) +
                 args.output.element(at.image, first, at.middle, at.inner, at.channel);

  if (blockIdx.x < args.early_blocks) planes.prefetch(first_plane);
  wait_before(planes.address(first_plane, 0, 0));
  HastyMaxima<Pack> maxima;
  // The last plane is the next run's first. Loaded at the same time, it comes from memory once.
  const auto first_taps = planes.load(first_plane);
  const auto last_taps = planes.load(last_plane);
  const auto second_taps = planes.load(first_plane + 1);
  Pack front = maxima.of(first_taps);
  const Pack last = maxima.of(last_taps);
  front = larger(front, maxima.of(second_taps));
#pragma unroll 1
  for (int plane = first_plane + 2; plane < last_plane; plane += 2, output += args.output.outer) {
    const auto shared_taps = planes.load(plane);
    const auto next_taps = planes.load(plane + 1);
    const Pack shared = maxima.of(shared_taps);
    const Pack next = maxima.of(next_taps);
    maxima.store(larger(front, shared), output);
    front = larger(shared, next);
  }
  maxima.store(larger(front, last), output);
  if (maxima.are_exact()) return;
#pragma unroll 1
  for (int plane = last_plane - 2; plane >= first_plane; plane -= 2, output -= args.output.outer)
    planes.exact_maximum(plane).store(output);
}

}  // namespace matdyno::gpu
