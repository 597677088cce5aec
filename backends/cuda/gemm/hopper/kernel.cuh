#pragma once

#include <cstddef>
#include <utility>

#include "backends/cuda/gemm/hopper/config.cuh"
#include "backends/cuda/gemm/hopper/epilogue.cuh"
#include "backends/cuda/gemm/hopper/exchange.cuh"
#include "backends/cuda/gemm/hopper/line_scales.cuh"
#include "backends/cuda/gemm/hopper/multiply.cuh"
#include "backends/cuda/gemm/hopper/producer.cuh"
#include "backends/cuda/gemm/hopper/turner.cuh"
#include "backends/gpu/gemm/condition.cuh"

namespace matdyno::cuda::hopper {

/// Stands in a plain product's kernel where a layer's has its `Layer`, of layer/layer.cuh.
struct NoLayer {
  using Params = RingParams;

  __device__ NoLayer(const Params& /*params*/, Address /*shared*/, int /*warp*/) {}

  __device__ static int pieces_per_tile(const Params& params) {
    return params.schedule.pieces_per_tile;
  }
};

/// One warp's part in a `Work`.
struct Share {
  Role role;
  int piece, first_block, blocks;
  Corner corner;
  int meeting;  ///< After how many k-blocks the warpgroups meet, if they do. See `Tuning::lag`.
  bool last;
};

template <class C, class Layer = NoLayer>
__device__ auto find_share(const typename Layer::Params& params, const Seat& seat, int turn,
                           int warp) {
  const auto work = params.work(seat.worker, turn, seat.part);
  const bool last = params.is_last(seat.worker, turn);
  // A warp beyond the rows in use is put past the output's edge, where nothing is stored.
  const int rows = params.inputs[0].tile_extent;
  const int row = C::first_row(warp) < rows ? (seat.tile_row(work.row) * rows) + C::first_row(warp)
                                            : params.output.rows;
  const int lag = params.tuning.lag;
  // In a tile shallower than the ring, the first warpgroup could come to two meetings in a row.
  const bool meets =
      C::consumer_warps == 2 * group_warps && lag > 0 && work.k_count >= params.tuning.stages;
  const Share share{
      .role = work.role,
      .piece = work.piece,
      .first_block = work.k_begin,
      .blocks = work.k_count,
      .corner = {(seat.tile_col(work.col) * C::cols) + C::first_col(warp), row, work.layer},
      .meeting = meets ? work.k_count - (warp < group_warps ? 0 : lag) : -1,
      .last = last};
  if constexpr (C::is_layer) {
    return Layer::fit(share, params, seat, work, warp);
  } else {
    return share;
  }
}

/// Vector stores would tie each total to the register bank of the sum that is added to it, which
/// slows a promoted main loop. An addition of zero parts the two.
template <int Count>
__device__ void free_registers(float (&sums)[Count]) {
#pragma unroll
  for (float& sum : sums) sum += 0;
}

/// Consumers read and write global memory only after the producers' data has come, so they need
/// not wait for earlier kernels themselves.
template <class C, class Layer = NoLayer>
__device__ __forceinline__ void consume(const typename Layer::Params& params, const Seat& seat,
                                        Address shared, int warp, int lane) {
  using Loop = C::template MainLoop<C>;
  using Out = C::template WayOut<C>;
  Loop multiplier(params, Ring<C>(shared, params.tuning), seat, warp, lane);
  // The last k-block hides a tile's chores, but a promoted one has ended when `start` returns.
  constexpr bool looks_ahead_early = C::is_layer && is_promoted(C::math);
  Out epilogue(params, shared, warp, lane);
  Layer layer(params, shared, warp);
  int turn = seat.worker;
  auto next = find_share<C, Layer>(params, seat, turn, warp);
  const auto find_next = [&] {
    turn = params.schedule.next_turn(seat.worker, turn);
    next = find_share<C, Layer>(params, seat, turn, warp);
  };

  typename Loop::Words words = {};
  for (bool done = false; !done;) {
    const auto share = next;
    done = share.last;
    if constexpr (C::is_layer) {
      if (share.idle) {
        if constexpr (Out::takes_steps) epilogue.flush(share.corner);
        epilogue.hold_nothing();
        multiplier.skip(share.blocks);
        layer.pass(share);
        if (!done) find_next();
        continue;
      }
    }
    if (share.role != Role::helper) epilogue.expect(share.corner);
    const LineScales<C> scales(params, share.corner);

    multiplier.prepare(share.first_block, share.corner);
    multiplier.start(words, share.blocks, [&](int issued) {
      // The warpgroups take turns at their steps.
      const bool waits =
          C::is_short && issued == 1 && warp >= group_warps && params.tuning.pace > 1;
      if constexpr (Out::takes_steps) {
        if (!waits) epilogue.step(share.corner);
      }
      if (issued == share.meeting) meet_other_warpgroup(warp >= group_warps);
      if (looks_ahead_early && issued == share.blocks && !done) find_next();
      const int pause = issued < share.meeting ? share.meeting : share.blocks;
      const int next_step = issued + (waits ? 1 : params.tuning.pace);
      return Out::takes_steps && epilogue.has_steps() ? min(next_step, pause) : pause;
    });
    if constexpr (Out::takes_steps) epilogue.flush(share.corner);
    if (!looks_ahead_early && !done) find_next();
    typename C::Sums sums;
    multiplier.finish(words, sums);

    if constexpr (Out::has_short_way) {
      if (C::is_short || (params.takes_short_way && share.role == Role::whole)) {
        if constexpr (C::is_layer) {
          layer.scale_and_add_bias(sums);
          epilogue.take_shortly(sums, share);
        } else {
          scales.apply(sums);
          if constexpr (C::is_short) multiplier.adopt(sums, words);
          epilogue.take_shortly(sums, share.corner);
        }
        continue;
      }
    }
    if constexpr (C::is_layer && is_promoted(C::math)) free_registers(sums);
    if (share.role == Role::helper) {
      Slot<C>(params.exchange, seat, share.piece, warp, lane).send(sums);
      epilogue.hold_nothing();
      continue;
    }
    const int pieces = share.role == Role::owner ? Layer::pieces_per_tile(params) : 0;
#pragma unroll 1
    for (int part = 0; part < pieces; ++part) {
      Slot<C>(params.exchange, seat, share.piece + part, warp, lane).add_to(sums);
    }
    if (seat.parts > 1 &&
        !join_parts<C>(sums, seat, shared + C::stages_offset, epilogue.spare_word(), warp,
                       share.corner.outer < params.output.rows)) {
      if constexpr (C::is_layer) layer.pass(share);
      epilogue.hold_nothing();
      continue;
    }
    if constexpr (C::is_layer) {
      layer.scale_and_add_bias(sums);
      epilogue.take(sums, share);
    } else {
      scales.apply(sums);
      epilogue.take(sums, share.corner);
    }
  }
  epilogue.close();
}

/// A persistent block: consumer warpgroups, any turners, then a producer warp for each operand.
template <class C, class Layer = NoLayer, class S = Slice<C::block_depth>>
__global__ void __launch_bounds__(C::threads, C::blocks_per_sm)
    ring_gemm(const __grid_constant__ typename Layer::Params params) {
  extern __shared__ __align__(1024) std::byte shared_memory[];
  const auto shared = static_cast<Address>(__cvta_generic_to_shared(shared_memory));
  // The shuffle shows the compiler that the whole warp has the same number.
  const int warp = __shfl_sync(~0U, static_cast<int>(threadIdx.x / warp_threads), 0);
  const int lane = static_cast<int>(threadIdx.x % warp_threads);
  const Seat seat = find_seat();
  const Ring<C> ring(shared, params.tuning);
  if constexpr (C::is_layer) {
    if (!Layer::has_work(params, seat)) return;
  }
  if constexpr (is_wide(C::math)) {
    // The vote shows the compiler that the warp stays together.
    if (__all_sync(~0U, gpu::is_called_off(params.wanted))) return;
  }
  constexpr int first_producer = C::consumer_warps + C::turner_warps;

  if (warp < C::consumer_warps) {
    if (elect_one()) {
      if constexpr (C::is_layer) {
        Layer::create_barriers(params, seat, ring, shared, warp);
      } else {
        ring.create_barriers(warp, seat.size());
      }
    }
    __syncwarp();
    sync_cluster(seat);
    if constexpr (C::trades_registers) grow_registers<C::consumer_registers>();
    consume<C, Layer>(params, seat, shared, warp, lane);
  } else if (warp < first_producer) {
    if constexpr (C::turner_warps > 0) {
      sync_cluster(seat);
      if constexpr (C::trades_registers) shrink_registers<C::turner_registers>();
      turn_stages(params, seat, ring, warp - C::consumer_warps, lane);
    }
  } else {
    tma_prefetch_map(params.inputs[warp % 2].maps[whole_box]);
    // The shuffle keeps the compiler from working the address out again, just before the first
    // load.
    const Ring<C> own_ring(__shfl_sync(~0U, shared, 0), params.tuning);
    Producer<C, typename Layer::Params, S> producer(params, seat, own_ring, warp % 2 == 0);
    const bool loads = elect_one() & (warp < first_producer + producer_warps);
    sync_cluster(seat);
    if constexpr (C::trades_registers) shrink_registers<C::producer_registers>();
    if (loads) producer.run();
    if constexpr (C::is_layer) {
      if (warp == first_producer + producer_warps)
        Layer::load_scales_and_bias(params, seat, ring, shared);
      if (warp == first_producer + producer_warps + 1) Layer::store_tiles(params, seat, shared);
    }
  }
}

}  // namespace matdyno::cuda::hopper
