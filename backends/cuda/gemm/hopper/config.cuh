#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "backends/cuda/gemm/hopper/tile.hpp"

namespace matdyno::cuda::hopper {

template <class C>
class Multiplier;
template <class C, bool RowsEndEarly>
class Epilogue;

/// All that is fixed when a kernel is compiled. Layout, output type, cluster and the number of
/// stages are chosen at run time, which costs a few uniform branches and saves hundreds of kernels.
template <Math M, int Rows, int Cols, bool IntegerSums = M == Math::int8, Form F = Form::plain>
struct Config {
  template <class C>
  using MainLoop = Multiplier<C>;
  template <class C>
  using WayOut = Epilogue<C, false>;

  static constexpr Math math = M;
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr Tile tile{Rows, Cols, F};

  static constexpr int consumer_warps = tile.consumer_warps();
  static constexpr int turner_warps = tile.turner_warps();
  static constexpr int threads = tile.threads();
  static constexpr bool trades_registers = tile.trades_registers();
  static constexpr int producer_registers = consumer_warps > 8 || turner_warps > 0 ? 32 : 24;
  static constexpr int turner_registers = 64;
  static constexpr int consumer_registers = turner_warps > 0 ? 208 : consumer_warps > 8 ? 160 : 240;
  /// Small tiles leave room for a block of the next kernel.
  static constexpr int blocks_per_sm = tile.can_be_lean() ? 2 : 1;

  static constexpr bool transposes_rows = is_16_bit(M);
  static constexpr bool takes_col_panels = is_16_bit(M) && tile.takes_col_panels();
  static constexpr int block_depth = depth_of(M);
  /// Every other tile of a block runs k backward, and so begins with what the last one left in L2.
  static constexpr bool alternates = !is_wide(M);
  static constexpr int stage_bytes = tile.stage_bytes();
  static constexpr int stages_offset = tile.shared_bytes(0);
  static constexpr int chunk_buffers = tile.chunk_buffers();
  static constexpr int chunk_bytes = tile.chunk_bytes();
  template <int Size>
  static constexpr int chunk_cols = tile.chunk_cols(Size);

  /// Unsigned integers wrap as the matrix unit's do.
  using Sum = std::conditional_t<IntegerSums, std::uint32_t, float>;

  /// A thread's share of its warp's 16 rows. Sum i lies in `row_of(lane / 4, i / 2 % 2)` and
  /// column 2·(lane % 4) + 8·(i / 4) + i % 2.
  static constexpr int sum_count = Cols / 2;
  using Sums = Sum[sum_count];
  static constexpr bool interleaves_rows = tile.is_turned();

  /// The upper or lower row of the lanes 4·`group` and on.
  static constexpr unsigned row_of(unsigned group, unsigned half) {
    return interleaves_rows ? (2 * group) + half : group + (8 * half);
  }

  /// Where a warp's part of the tile begins.
  static constexpr int first_row(int warp) { return warp * warp_rows; }
  static constexpr int first_col(int /*warp*/) { return 0; }

  static constexpr bool is_layer = false;
  static constexpr bool is_short = false;
  static constexpr bool has_16_bit_output = !IntegerSums && M != Math::tf32;
  /// Whether a finished tile can wait in registers while the next one is multiplied.
  static constexpr bool defers_output = !is_promoted(M) && tile.can_defer_output();
  /// The registers for that. 32-bit output takes as many as the tile can spare.
  static constexpr int held_words = has_16_bit_output ? sum_count / 2 : std::min(sum_count, 64);
};

/// For launches in which every tile takes the short way out. Without the other ways, no registers
/// are moved from one tile to the next.
template <class Base>
struct Short : Base {
  static constexpr bool is_short = true;
};

}  // namespace matdyno::cuda::hopper
