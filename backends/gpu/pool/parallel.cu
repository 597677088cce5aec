// Large windows, for CUDA and HIP. Many threads each reduce some taps of a window, and their
// results are merged in an order that depends only on the launch's shape.

#include <algorithm>
#include <cstdint>

#include "backends/gpu/pool/kernel_table.hpp"
#include "backends/gpu/pool/merging.cuh"
#include "backends/gpu/pool/walks.cuh"

namespace matdyno::gpu {
namespace {

/// In positions from the window's first tap, or negative if the input has no such tap.
__device__ inline int offset_of(const PoolArgs& args, const Window& window, std::uint32_t tap) {
  const PoolGeometry& g = args.geometry;
  const std::uint32_t inner = args.shares.inner_taps.take_digit(tap);
  const std::uint32_t middle = args.shares.middle_taps.take_digit(tap);
  const auto has = [](Taps taps, std::uint32_t at) {
    return at < static_cast<std::uint32_t>(taps.count);
  };
  const std::uint32_t row = tap * g.outer.dilation * g.middle.size + middle * g.middle.dilation;
  return has(window.inner, inner) && has(window.middle, middle) && has(window.outer, tap)
             ? static_cast<int>(row * g.inner.size + inner * g.inner.dilation)
             : -1;
}

/// Gives `reducer` every `step`th tap from number `tap` on.
template <PoolOp op, class Reducer, class Stored, class Offset>
__device__ void reduce_share(const PoolArgs& args, const Stored* first, std::uint32_t tap,
                             std::uint32_t step, Offset offset_of_tap, Reducer& reducer) {
  using Pack = typename Reducer::Pack;
  constexpr int batch = parallel_batch(Pack::lanes);
  const std::uint32_t pitch = args.input.inner * args.shares.fold;
  const auto address = [&](std::uint32_t offset) { return first + std::uint64_t{offset} * pitch; };
  const auto load = [&](int i) {
    const int offset = offset_of_tap(tap + i * step);
    Tap<Pack> loaded{.values = neutral<op, Pack>(), .offset = offset, .repeats = false};
    if (offset >= 0) loaded.values = Pack::load(address(offset));
    return loaded;
  };
  if (Pack::lanes > 1 && blockIdx.x < args.early_blocks) {
#pragma unroll 1
    for (int i = 0; i < batch; ++i) {
      if (const int offset = offset_of_tap(tap + i * step); offset >= 0)
        prefetch_line(address(offset));
    }
  }
  // The next kernel's prefetches should come as this one's last loads do.
  const auto is_last = [&] { return tap + batch * step >= args.shares.taps; };
  wait_before(first, is_last());
#pragma unroll 1
  for (; tap < args.shares.taps; tap += batch * step) {
    if (is_last()) let_next_kernel_start();
    Tap<Pack> loaded[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) loaded[i] = load(i);
    reducer.add(loaded, args.geometry.indices, load);
  }
}

template <class Partial, class Pack>
__global__ void __launch_bounds__(parallel_threads, blocks_to_fit(2))
    parallel_pool_kernel(const PoolArgs args) {
  using Stored = typename Pack::Stored;
  struct alignas(Pack::lanes == 1 ? sizeof(Partial) : 16) Lanes {
    Partial at[Pack::lanes];
  };
  static_assert(sizeof(Partial) == partial_bytes(Partial::op));
  __shared__ Lanes of_threads[parallel_threads];
  __shared__ Partial of_blocks[gathered_partials];
  const PoolGeometry& g = args.geometry;
  const Shares& shares = args.shares;
  const Team team;
  if (shares.meeting == Meeting::in_cluster) join_cluster();

  const int parts = shares.parts.value();
  std::uint32_t meeting = blockIdx.x;
  const int rank = shares.parts.take_digit(meeting);
  std::uint32_t block = meeting;
  const int slice = shares.slices.take_digit(block) * blockDim.x * Pack::lanes;
  const std::uint32_t output = block * blockDim.z + threadIdx.z;
  std::uint32_t image = output;
  const int inner = shares.inner.take_digit(image);
  const int middle = shares.middle.take_digit(image);
  const int outer = shares.outer.take_digit(image);
  const Window window{g.outer.taps(outer), g.middle.taps(middle), g.inner.taps(inner)};
  const int channel = slice + threadIdx.x * Pack::lanes;
  const Stored* first = static_cast<const Stored*>(args.operands.input) +
                        args.input.element(image, window.outer.first, window.middle.first,
                                           window.inner.first, channel);

  typename Partial::template Share<Pack> reducer;
  const bool has_taps = output < shares.outputs && channel < g.channels * shares.fold;
  const std::uint32_t tap = has_taps ? rank * blockDim.y + threadIdx.y : shares.taps;
  const std::uint32_t step = blockDim.y * parts;
  const auto reduce = [&](auto offset_of_tap) {
    reduce_share<Partial::op>(args, first, tap, step, offset_of_tap, reducer);
  };
  if (shares.is_contiguous) {
    reduce([&](std::uint32_t at) { return at < shares.taps ? static_cast<int>(at) : -1; });
  } else {
    reduce([&](std::uint32_t at) { return offset_of(args, window, std::min(at, shares.taps)); });
  }

  Lanes own;
#pragma unroll
  for (int lane = 0; lane < Pack::lanes; ++lane) {
    std::uint32_t place = shares.fold > 1 ? channel + lane : 0;
    shares.channels.take_digit(place);
    own.at[lane] = Partial::of(reducer, lane, shares.fold, place);
  }
  of_threads[threadIdx.z * team.size + team.member] = own;
  auto* partials = reinterpret_cast<Partial*>(of_threads + threadIdx.z * team.size);
  const int width = shares.fold > 1 ? g.channels : blockDim.x * Pack::lanes;
  merge_rows(partials, blockDim.y * shares.fold, width);
  if (shares.meeting == Meeting::in_cluster) {
    gather_rows(partials, of_blocks, rank, width);
    if (rank > 0) return;
    partials = of_blocks;
    merge_rows(partials, parts, width);
  } else if (shares.meeting == Meeting::in_workspace) {
    auto* const arrivals = static_cast<unsigned*>(args.workspace);
    auto* const of_team =
        reinterpret_cast<Partial*>(arrivals + most_meetings) + meeting * parts * width;
    if (!hand_in_row(partials, of_team, arrivals + meeting, rank, parts, width)) return;
    merge_rows(partials, fetch_rows<Pack::lanes>(of_team, partials, parts, width), width);
  }

  if (output >= shares.outputs) return;
  const int divisor = g.divisor(outer, middle, inner);
  const std::int64_t first_tap =
      g.position(window.outer.first, window.middle.first, window.inner.first);
#pragma unroll 1
  for (int at = team.member; at < std::min(width, g.channels - slice); at += team.size) {
    const std::uint64_t element = std::uint64_t{output} * args.output.inner + slice + at;
    static_cast<Stored*>(args.operands.output)[element] =
        narrow<Stored>(partials[at].result(divisor), Pack::type);
    partials[at].store_index(args, element, first_tap);
  }
}

template <class Partial, Type type>
PoolEntry parallel_with_access(PoolAccess access) {
  return is_vector(access) ? parallel_pool_kernel<Partial, Pack<type, PoolAccess::vector16>>
                           : parallel_pool_kernel<Partial, Pack<type, PoolAccess::scalar>>;
}

template <class Partial>
PoolEntry parallel_with_type(Type type, PoolAccess access) {
  if (type == Type::fp16) return parallel_with_access<Partial, Type::fp16>(access);
  if (type == Type::bf16) return parallel_with_access<Partial, Type::bf16>(access);
  return parallel_with_access<Partial, Type::fp32>(access);
}

}  // namespace

PoolEntry parallel_kernel_for(const PoolGeometry& geometry, PoolVariant variant) {
  return geometry.op == PoolOp::avg
             ? parallel_with_type<PartialSum>(geometry.type, variant.access)
             : parallel_with_type<PartialMaximum>(geometry.type, variant.access);
}

}  // namespace matdyno::gpu
