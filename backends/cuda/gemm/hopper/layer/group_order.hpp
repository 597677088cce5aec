#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "backends/cuda/gemm/hopper/schedule.hpp"

// Which cluster does what in a grouped product. The sizes lie on the device, so a small kernel
// works it out before each launch. Everything is constexpr, so that the host can test it.
namespace matdyno::cuda::hopper {

/// A cluster's turn. The next is a wave further down the list.
struct alignas(16) GroupWork {
  int first_row = 0, rows = 0, group = 0, col = 0;
  int k_begin = 0, k_count = 0, piece = 0;
  Role role = Role::whole;
  bool last = false;
};

/// What the list starts with.
struct alignas(GroupWork) GroupHeader {
  int workers = 0;  ///< Those that have work.
  int pieces_per_tile = 0;
};

struct TileCount {
  int all = 0, light = 0;

  constexpr void operator+=(TileCount other) {
    all += other.all;
    light += other.light;
  }
};

/// How groups are cut into the tiles of clusters.
struct GroupCut {
  int groups = 0, m = 0;
  int tile_rows = 0;
  int light_rows = 0;  ///< A tile of no more rows is light: a part of its block idles.
  int cols = 0;        ///< In tiles, as is `band_rows`.
  int band_rows = 0;
  int workers = 0;
  int k_blocks = 0;
  std::array<TailCut, most_sms> tails;  ///< By the tiles in the last wave.

  [[nodiscard]] constexpr int row_tiles(int rows) const {
    return (rows + tile_rows - 1) / tile_rows;
  }

  [[nodiscard]] constexpr bool ends_lightly(int rows) const {
    return rows > 0 && (rows - 1) % tile_rows < light_rows;
  }

  [[nodiscard]] constexpr TileCount tiles_of(int rows) const {
    return {row_tiles(rows) * cols, ends_lightly(rows) ? cols : 0};
  }
};

/// The rows of a group, and the tiles of the groups before it.
struct Group {
  int index = 0, first_row = 0, rows = 0;
  TileCount before;
};

/// Deals out the tiles, once they are counted.
class GroupOrder {
 public:
  constexpr GroupOrder(const GroupCut& cut, TileCount total)
      : cut_(cut), total_light_(total.light) {
    const int in_last_wave = total.all % cut.workers;
    const TailCut tail = cut.tails[in_last_wave];
    schedule_.workers = cut.workers;
    schedule_.k_blocks = cut.k_blocks;
    schedule_.whole_tiles = total.all;
    if (tail.pieces > 0) schedule_.share(in_last_wave, tail);
  }

  [[nodiscard]] constexpr GroupHeader header() const {
    const int workers = schedule_.workers;
    return {schedule_.shared_tiles > 0 ? workers : std::min(workers, schedule_.whole_tiles),
            schedule_.pieces_per_tile};
  }

  /// Lists one of a group's tiles. They go down bands of rows, so that the tiles that share a part
  /// of B run at the same time.
  constexpr void list_tile(const Group& group, int index, GroupWork* list) const {
    const int row_tiles = cut_.row_tiles(group.rows);
    // Bands of equal height avoid a thin last one.
    const int bands = std::max((row_tiles + (cut_.band_rows / 2)) / cut_.band_rows, 1);
    const int band_rows = (row_tiles + bands - 1) / bands;
    const int band = index / (band_rows * cut_.cols);
    const int in_band = index % (band_rows * cut_.cols);
    const int height = std::min(band_rows, row_tiles - (band * band_rows));
    const int row = ((band * band_rows) + (in_band % height)) * cut_.tile_rows;
    const int step = in_band / height;
    const GroupWork tile{.first_row = group.first_row + row,
                         .rows = std::min(group.rows - row, cut_.tile_rows),
                         .group = group.index,
                         .col = band % 2 == 0 ? step : cut_.cols - 1 - step,
                         .k_count = cut_.k_blocks};
    const bool has_light_tiles =
        cut_.ends_lightly(group.rows) && (band * band_rows) + height == row_tiles;
    deal(tile, {group.before.all + index, group.before.light + (has_light_tiles ? step : 0)}, list);
  }

 private:
  /// Light tiles go round the workers one way and full tiles the other, so each worker has its
  /// share of both. Workers that drifted apart would not find each other's operands in L2.
  constexpr void deal(GroupWork tile, TileCount before, GroupWork* list) const {
    const int place = tile.rows <= cut_.light_rows ? -1 - before.light : before.all - before.light;
    // The last light tile is the first worker's, so the last wave has no gaps.
    const int worker = (place + total_light_) % cut_.workers;
    const int turn = before.all - (before.all % cut_.workers) + worker;
    if (turn >= schedule_.whole_tiles) return share(tile, worker, list + schedule_.whole_tiles);
    tile.last = schedule_.is_last(worker, turn);
    list[turn] = tile;
  }

  constexpr void share(GroupWork tile, int index, GroupWork* last_wave) const {
    const int helpers = schedule_.helpers();
    tile.role = Role::owner;
    tile.k_count = schedule_.owner_depth();
    tile.piece = index * schedule_.pieces_per_tile;
    tile.last = true;
    last_wave[helpers + index] = tile;

    tile.role = Role::helper;
    for (int place = index; place < schedule_.pieces(); place += schedule_.shared_tiles) {
      tile.k_begin += tile.k_count;
      tile.k_count = schedule_.piece_depth;
      tile.last = place + helpers >= schedule_.pieces();
      last_wave[(place / helpers * cut_.workers) + (place % helpers)] = tile;
      ++tile.piece;
    }
  }

  const GroupCut& cut_;
  int total_light_;
  Schedule schedule_;
};

}  // namespace matdyno::cuda::hopper
