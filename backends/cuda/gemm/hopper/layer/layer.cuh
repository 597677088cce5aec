#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/cuda/gemm/hopper/kernel.cuh"
#include "backends/cuda/gemm/hopper/layer/block_scales.cuh"
#include "backends/cuda/gemm/hopper/layer/epilogue.cuh"
#include "backends/cuda/gemm/hopper/layer/kernels.hpp"
#include "backends/cuda/gemm/hopper/layer/multiply.cuh"
#include "backends/cuda/gemm/hopper/layer/vectors.cuh"

namespace matdyno::cuda::hopper {

/// Scaled integers leave the main loop as floats.
template <Math M, int Rows, int Cols>
struct LayerConfig : Config<M, Rows, Cols, false> {
  template <class C>
  using MainLoop = LayerMultiplier<C>;
  template <class C>
  using WayOut = LayerEpilogue<C>;

  static constexpr bool is_layer = true;
  static constexpr bool takes_groups = is_common_layer_tile({Rows, Cols});
  /// Layers hardly come in such layouts, and each takes a main loop of its own.
  static constexpr bool transposes_rows = false;
  static constexpr bool takes_col_panels = is_16_bit(M) && Cols % panel_side == 0;
  static constexpr int chunk_buffers = layer_chunk_buffers(M, {Rows, Cols});
  static constexpr int stages_offset = layer_stages_offset(M, {Rows, Cols});
  static constexpr int threads = layer_threads(M, {Rows, Cols});
  static constexpr int producer_registers = Rows > 128 ? 32 : 40;
  static constexpr int consumer_registers = Rows > 128 ? 160 : 232;
  static constexpr int blocks_per_sm = layer_can_be_lean({Rows, Cols}) ? 2 : 1;
};

/// What a layer adds to the steps of `ring_gemm`. Its features are run-time values, tested
/// outside the main loop.
template <class C>
class Layer {
 public:
  using Params = LayerParamsOf<C::takes_groups>;

  __device__ static bool has_work(const Params& params, const Seat& seat) {
    if (!params.is_grouped()) return true;
    wait_for_earlier_kernels();
    return seat.worker < params.groups.header->workers;
  }

  /// Called by one thread of each consumer warp, in place of the ring's own.
  __device__ static void create_barriers(const Params& params, const Seat& seat, Ring<C> ring,
                                         Address shared, int warp) {
    if (warp == 0) Vectors<C>(params, shared).create_barriers();
    if (warp == 1 && stages_whole) Handover<C>::create_barriers(shared);
    const int scale_loaders = params.room.block_scales != 0 ? warp_threads : 0;
    ring.create_barriers(warp, seat.size(), producer_warps + scale_loaders);
  }

  /// The work of the third producer warp.
  __device__ static void load_scales_and_bias(const Params& params, const Seat& seat, Ring<C> ring,
                                              Address shared) {
    Vectors<C> vectors(params, shared);
    const bool by_block = is_promoted(C::math) && params.room.block_scales != 0;
    if (!by_block && !vectors.exist()) return;
    const int lane = static_cast<int>(unhoisted_lane());
    for (int turn = seat.worker, step = 1;; step = -step) {
      const LayerWork work = params.work(seat.worker, turn, seat.part);
      const Patch patch = patch_of(params, seat, work);
      if (turn == seat.worker) {
        prefetch_vectors<C>(params, work, patch, lane);
        wait_for_earlier_kernels();
      }
      if constexpr (is_promoted(C::math)) {
        if (by_block) load_block_scales<C>(params, work, patch, step, ring, {params, shared}, lane);
      }
      if (vectors.exist() && work.role != Role::helper) vectors.fetch(patch, work.batch, lane);
      if (params.is_last(seat.worker, turn)) break;
      turn = params.schedule.next_turn(seat.worker, turn);
    }
    wait_for_copies();
  }

  /// The work of the fourth.
  __device__ static void store_tiles(const Params& params, const Seat& seat, Address shared) {
    if constexpr (stages_whole) {
      if (!params.output_is_aligned || params.output.type == Type::fp32) return;
      Handover<C> handovers[] = {{shared, 0}, {shared, group_warps}};
      for (int turn = seat.worker;; turn = params.schedule.next_turn(seat.worker, turn)) {
#pragma unroll
        for (int group = 0; group < 2; ++group) {
          const LayerShare share = find_share<C, Layer>(params, seat, turn, group * group_warps);
          if (share.last) return;
          if (share.role == Role::whole && !share.idle) handovers[group].store(params, share);
        }
      }
    }
  }

  __device__ static LayerShare fit(Share share, const Params& params, const Seat& seat,
                                   const LayerWork& work, int warp) {
    const Patch patch = patch_of(params, seat, work);
    const int row = uniform(patch.row);
    const int rows = uniform(patch.rows);
    share.corner.inner = uniform(patch.col) - (params.is_gated() ? C::cols / 2 : 0);
    share.corner.outer = row + (warp * warp_rows);
    share.last = uniform(share.last) != 0;
    if constexpr (C::takes_groups) {
      share.role = static_cast<Role>(uniform(static_cast<int>(share.role)));
      share.piece = uniform(share.piece);
      share.blocks = uniform(share.blocks);
      share.meeting = uniform(share.meeting);
    }
    const int busy = params.skips_idle_rows ? rows : C::rows;
    if (is_promoted(C::math) || busy <= warpgroup_rows) share.meeting = -1;
    return {share, row + rows, warp / group_warps * warpgroup_rows >= busy};
  }

  __device__ static int pieces_per_tile(const Params& params) {
    return params.is_grouped() ? uniform(params.groups.header->pieces_per_tile)
                               : params.schedule.pieces_per_tile;
  }

  __device__ Layer(const Params& params, Address shared, int warp)
      : vectors_(params, shared), warp_(warp) {
    if (is_promoted(C::math) && warp < 2 && params.tensor_scales[0] != nullptr)
      prefetch_line(params.tensor_scales[warp]);
  }

  /// For a warp that stores nothing of the tile.
  __device__ void pass(const LayerShare& share) {
    if (vectors_.exist() && share.role != Role::helper) vectors_.pass();
  }

  __device__ void scale_and_add_bias(C::Sums& sums) {
    if (vectors_.exist()) vectors_.apply(sums, warp_);
  }

 private:
  static constexpr bool stages_whole = stages_whole_tile(C::math, C::tile);

  /// Shows the compiler that what came from memory is the same for the whole warp.
  __device__ static int uniform(int value) { return __shfl_sync(~0U, value, 0); }

  Vectors<C> vectors_;
  int warp_;
};

template <Math M, std::size_t Index = 0>
const void* search_layer_tiles(Tile tile) {
  if constexpr (Index == tiles.size()) {
    return nullptr;
  } else {
    constexpr Tile built = tiles[Index];
    if constexpr (is_built_for_layers(M, built)) {
      using C = LayerConfig<M, built.rows, built.cols>;
      if (tile == built) return reinterpret_cast<const void*>(&ring_gemm<C, Layer<C>, LayerSlice>);
    }
    return search_layer_tiles<M, Index + 1>(tile);
  }
}

template <Math M>
const void* find_layer_kernel(Tile tile, bool is_short) {
  if constexpr (has_short_kernel(M, short_tile, true)) {
    using C = Short<LayerConfig<M, short_tile.rows, short_tile.cols>>;
    if (is_short) return reinterpret_cast<const void*>(&ring_gemm<C, Layer<C>, LayerSlice>);
  }
  return search_layer_tiles<M>(tile);
}

}  // namespace matdyno::cuda::hopper
