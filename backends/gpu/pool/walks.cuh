#pragma once

// The ways to fetch a window's taps and hand them to a reducer. For CUDA and HIP.

#include <algorithm>
#include <cstdint>

#include "backends/gpu/early_start.cuh"
#include "backends/gpu/pool/reducers.cuh"

namespace matdyno::gpu {

/// A kernel that was launched with leave to start early must call this before it touches memory.
/// A short one lets the next work out its addresses in the meantime.
__device__ inline void wait_before(const void* first_load, bool is_short = true) {
  // The test never fails. It keeps the compiler from waiting before the address is worked out.
  if (first_load != nullptr) wait_for_earlier_kernels();
  if (is_short) let_next_kernel_start();
}

/// For `__launch_bounds__`. HIP takes the number for waves, and refuses what shared memory denies.
constexpr int blocks_to_fit([[maybe_unused]] int blocks) {
#ifdef __HIP__
  return 1;
#else
  return blocks;
#endif
}

/// From the first of `taps` to number `tap`, or to the last if there are fewer.
__device__ inline std::uint32_t step_to(int tap, Taps taps, std::uint32_t stride) {
  return tap == 0 ? 0 : std::min(tap, taps.count - 1) * stride;
}

struct Window {
  Taps outer, middle, inner;

  __device__ int volume() const { return outer.count * middle.count * inner.count; }
};

/// `offset` positions after `first`.
template <class Stored>
__device__ inline const Stored* at_offset(const PoolArgs& args, const Stored* first,
                                          std::uint32_t offset) {
  return first + std::uint64_t{offset} * args.input.inner;
}

/// Loads a whole window of up to 3 taps along each axis at once. Where it has fewer, the last one
/// is loaded again, which costs less than a test before each load.
template <bool Is3d>
struct Unrolled {
  static constexpr bool is_3d = Is3d;

  __device__ static Taps taps(AxisGeometry axis, int output) {
    const int first = std::max(axis.start(output), 0);
    return {.first = first, .count = std::min(axis.start(output) + axis.window, axis.size) - first};
  }

  template <class Reducer, class Stored>
  __device__ static void reduce(const PoolArgs& args, const Window& window, const Stored* first,
                                Reducer& reducer) {
    constexpr int side = unrolled_window;
    constexpr int middle_side = Is3d ? side : 1;
    const auto address = [&](int outer, int middle, int inner) {
      return first + step_to(outer, window.outer, args.input.outer) +
             step_to(middle, window.middle, args.input.middle) +
             step_to(inner, window.inner, args.input.inner);
    };
    const auto is_past = [](int tap, Taps taps) { return tap > 0 && tap >= taps.count; };

    if (is_vector(Reducer::Pack::access) && blockIdx.x < args.early_blocks) {
      // Neighbouring threads ask for the other taps.
#pragma unroll
      for (int i = 0; i < (Is3d ? 8 : 4); ++i) prefetch_line(address(i / 2 % 2, i / 4, i % 2));
    }
    wait_before(first);
    Tap<typename Reducer::Pack> loaded[side * middle_side * side];
#pragma unroll
    for (int i = 0; i < side * middle_side * side; ++i) {
      const int outer = i / side / middle_side;
      const int middle = i / side % middle_side;
      const int inner = i % side;
      loaded[i] = {.values = Reducer::Pack::load(address(outer, middle, inner)),
                   .offset = 0,
                   .repeats = is_past(outer, window.outer) || is_past(middle, window.middle) ||
                              is_past(inner, window.inner)};
    }
    reducer.add(loaded);
  }
};

/// Walks through any window, a few loads at a time.
struct Looped {
  static constexpr bool is_3d = true;

  __device__ static Taps taps(AxisGeometry axis, int output) { return axis.taps(output); }

  template <class Reducer, class Stored>
  __device__ static void reduce(const PoolArgs& args, const Window& window, const Stored* first,
                                Reducer& reducer) {
    constexpr int batch = 9;
    const PoolGeometry& g = args.geometry;
    // Unsigned, because a step that is never taken may overflow.
    const std::uint32_t row_jump =
        g.position(0, g.middle.dilation, -window.inner.count * g.inner.dilation);
    const std::uint32_t plane_jump =
        g.position(g.outer.dilation, -window.middle.count * g.middle.dilation, 0);
    std::uint32_t offset = 0;
    int inner = 0;
    int middle = 0;
    const auto next_offset = [&] {
      const std::uint32_t current = offset;
      offset += g.inner.dilation;
      if (++inner == window.inner.count) {
        inner = 0;
        ++middle;
        offset += row_jump;
      }
      if (middle == window.middle.count) {
        middle = 0;
        offset += plane_jump;
      }
      return current;
    };

    wait_before(first);
#pragma unroll 1
    for (int left = window.volume(); left > 0; left -= batch) {
      Tap<typename Reducer::Pack> loaded[batch];
      int at = 0;
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        const int next = next_offset();
        if (i < left) at = next;
        loaded[i] = {.values = Reducer::Pack::load(at_offset(args, first, at)),
                     .offset = at,
                     .repeats = i >= left};
      }
      reducer.add(loaded);
    }
  }
};

}  // namespace matdyno::gpu
