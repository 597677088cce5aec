#pragma once

#include <algorithm>
#include <array>

#include "backends/cuda/gemm/hopper/tile.hpp"

// Layers have kernels of their own, so that plain products pay nothing for them.
namespace matdyno::cuda::hopper {

/// Groups take no others.
// clang-format off
inline constexpr auto common_layer_tiles = std::to_array<Tile>({
    {128, 256}, {128, 192}, {128, 160}, {128, 128}, {128, 96}, {128, 64}, {128, 32}, {128, 16}, {64, 128}, {64, 112}, {64, 64}, {64, 32}, {64, 16}});
// clang-format on

constexpr bool is_common_layer_tile(Tile tile) {
  return std::ranges::find(common_layer_tiles, tile) != common_layer_tiles.end();
}

constexpr bool is_built_for_layers(Math math, Tile tile) {
  if (std::ranges::find(tiles, tile) == tiles.end()) return false;
  switch (math) {
    case Math::e4m3_promoted:
      return is_common_layer_tile(tile) && (tile.cols % 64 == 0 || is_narrow(tile)) &&
             tile != Tile{64, 128};
    case Math::bf16:
    case Math::fp16:
      // 240 columns would run out of registers.
      return tile.cols % 16 == 0 && tile.cols != 240;
    case Math::tf32:
      return is_common_layer_tile(tile);
    case Math::e4m3:
    case Math::int8:
      return is_main_tile(math, tile);
    case Math::fp16_narrow:
    case Math::fp32:
    case Math::fp64:
      return false;
    default:
      return tile == Tile{128, 128} || tile == Tile{128, 16};
  }
}

/// SwiGLU puts the gates in the left half of a tile, and each half must be whole chunks.
constexpr bool can_gate(Tile tile) { return tile.cols % 128 == 0; }

/// The rows of a swapped tile have the bias.
constexpr bool layer_can_swap(Math math, Tile tile) {
  return is_narrow(tile) || can_stage_transposed(math, tile, true);
}

/// The columns of a tile that share a block scale. Those of a tile that can be swapped each have
/// one.
constexpr int scale_run(Tile tile) { return is_narrow(tile) ? 1 : tile.cols == 256 ? 128 : 64; }

/// With its further warp, two blocks of the largest lean tiles would run out of registers.
constexpr bool layer_can_be_lean(Tile tile) {
  return tile.can_be_lean() && tile.rows * tile.cols <= 64 * 64;
}

/// See `Params::takes_short_way`. Narrow tiles are mostly swapped, and with it the widest tile of
/// unpromoted fp8 would spill.
constexpr bool layer_has_short_way(Math math, Tile tile) {
  return is_16_bit(math) || (is_fp8(math) && is_promoted(math) && !is_narrow(tile));
}

/// A group's last tile loads all, a half or a quarter of its rows, in one box for each block that
/// shares them. The three maps of an `Input` serve in that order.
constexpr int group_box_halvings(int rows, int tile_rows) {
  return (2 * rows <= tile_rows ? 1 : 0) + (4 * rows <= tile_rows ? 1 : 0);
}

/// A box holds whole swizzle patterns.
constexpr int group_box_lines(int slice_lines, int halvings) {
  return std::max(8, slice_lines >> halvings);
}

/// See `Handover`.
constexpr bool stages_whole_tile(Math math, Tile tile) {
  return is_promoted(math) && tile.rows > 64 && !is_narrow(tile);
}

/// A layer's kernel has a third producer warp for scales and the bias, and may have one to store.
constexpr int layer_threads(Math math, Tile tile) {
  const int further_warps = stages_whole_tile(math, tile) ? 2 : 1;
  return tile.threads() + (tile.trades_registers() ? 0 : further_warps * warp_threads);
}

constexpr int layer_chunk_buffers(Math math, Tile tile) {
  return stages_whole_tile(math, tile) ? tile.cols / tile.chunk_cols(2) : tile.chunk_buffers();
}

constexpr int layer_stages_offset(Math math, Tile tile) {
  return barrier_bytes +
         (tile.consumer_warps() * layer_chunk_buffers(math, tile) * tile.chunk_bytes());
}

/// Where a layer's own parts lie in shared memory, in bytes. Zero for those that it lacks. The
/// widest tile has little room after its stages, so small parts lie behind the ring's barriers.
struct LayerRoom {
  static constexpr int vector_barriers = 16 * max_stages;
  static constexpr int handover_barriers = vector_barriers + 16;
  static constexpr int wide_col_scales = handover_barriers + 32;  ///< 16 bytes for each stage.
  static constexpr int row_factors = barrier_bytes / 2;

  int block_scales = 0;
  int col_vectors =
      0;  ///< The columns' factors, their addends, and a swapped tile's rows' addends.
  int end = 0;

  static constexpr int stage_scale_bytes(Tile tile) {
    return 4 * (tile.rows + (is_narrow(tile) ? tile.cols : 0));
  }
};

}  // namespace matdyno::cuda::hopper
