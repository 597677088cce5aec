#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>

// The geometry that the kernels and the host agree on. The kernel multiplies a "row operand" by a
// "column operand": A by B, or B by A when the variant swaps them.
namespace matdyno::cuda::hopper {

/// What the matrix unit is asked to do. A "promoted" type moves the unit's narrow fp8 sum into a
/// true fp32 sum after every k-block.
enum class Math : std::uint8_t {
  bf16,
  fp16,
  fp16_narrow,  ///< Sums in fp16.
  tf32,
  e4m3,
  e4m3_promoted,
  e5m2,
  e5m2_promoted,
  int8,
  int8_promoted,  ///< For block scales alone.
  fp32,
  fp64,
};

constexpr bool is_promoted(Math math) {
  return math == Math::e4m3_promoted || math == Math::e5m2_promoted || math == Math::int8_promoted;
}

/// wgmma transposes 16-bit operands only.
constexpr bool is_16_bit(Math math) {
  return math == Math::bf16 || math == Math::fp16 || math == Math::fp16_narrow;
}

constexpr bool is_fp8(Math math) { return math >= Math::e4m3 && math <= Math::e5m2_promoted; }

/// wgmma lacks these types, so their kernels multiply by FMA or by `mma`.
constexpr bool is_wide(Math math) { return math == Math::fp32 || math == Math::fp64; }

/// A k-block is one swizzled line deep in every type, so all types share one pipeline.
constexpr int line_bytes = 128;

/// The elements in a line. An operand that is not k-major arrives in square panels of that side.
constexpr int depth_of(Math math) {
  if (math == Math::fp64) return line_bytes / 8;
  return line_bytes / (is_16_bit(math) ? 2 : math == Math::tf32 || math == Math::fp32 ? 4 : 1);
}

/// Of 16-bit elements.
constexpr int panel_side = line_bytes / 2;
constexpr int panel_bytes = panel_side * line_bytes;

constexpr int warp_threads = 32;
constexpr int group_warps = 4;
constexpr int warp_rows = 16;
/// One for each operand: a single thread cannot issue the loads of a small tile fast enough.
constexpr int producer_warps = 2;

constexpr int max_stages = 16;
constexpr int barrier_bytes = 1024;
constexpr int max_shared_bytes = 227 * 1024;
/// The most that each of two blocks on an SM can have.
constexpr int lean_shared_bytes = 113 * 1024;

/// How a kernel's operands get from shared memory to the arithmetic.
enum class Form : std::uint8_t {
  plain,        ///< wgmma reads both.
  turned,       ///< The row operand is not k-major, and goes through registers.
  turned_both,  ///< Likewise, and further warps can transpose the column operand.
  fma,          ///< fp32, where those warps transpose any operand that is k-major.
  mma,          ///< fp64.
};

/// The part of the output that one block computes at a time.
struct Tile {
  int rows = 0;
  int cols = 0;
  Form form = Form::plain;

  [[nodiscard]] constexpr bool is_wide() const { return form == Form::fma || form == Form::mma; }
  [[nodiscard]] constexpr bool is_turned() const { return form != Form::plain && !is_wide(); }

  [[nodiscard]] constexpr int consumer_warps() const {
    return is_wide() ? 2 * group_warps : rows / warp_rows;
  }

  [[nodiscard]] constexpr int turner_warps() const {
    return form == Form::turned_both || form == Form::fma ? group_warps : 0;
  }

  /// Wide tiles need the producer's registers, which only a whole warpgroup can give away.
  [[nodiscard]] constexpr bool trades_registers() const {
    if (is_wide()) return !can_be_lean();
    return rows > 64 && cols > (is_turned() ? 64 : rows > 128 ? 96 : 128);
  }

  /// Whether there are registers for a finished tile to wait in while the next is multiplied.
  [[nodiscard]] constexpr bool can_defer_output() const {
    return cols <= (rows <= 128 ? 256 : 144);
  }

  /// One instruction must fit the registers that a thread starts with.
  [[nodiscard]] constexpr int widest_wgmma() const { return rows > 128 ? 192 : 256; }

  [[nodiscard]] constexpr int threads() const {
    const int producers = trades_registers() ? group_warps : producer_warps;
    return (consumer_warps() + turner_warps() + producers) * warp_threads;
  }

  [[nodiscard]] constexpr int stage_bytes() const { return (rows + cols) * line_bytes; }

  /// Whether the kernel takes a 16-bit column operand that is not k-major. Stages then have room
  /// for whole panels.
  [[nodiscard]] constexpr bool takes_col_panels() const {
    return cols % panel_side == 0 || (cols > panel_side && cols % panel_side >= panel_side / 2);
  }

  /// Output leaves each warp in chunks of its 16 rows by this many elements of `size` bytes.
  [[nodiscard]] constexpr int chunk_cols(int size) const {
    const int widest = std::gcd(cols, line_bytes / size);
    return size == 2 && cols > 32 ? std::max(widest, 32) : widest;
  }

  [[nodiscard]] constexpr int chunk_bytes() const {
    return warp_rows * std::max(chunk_cols(2) * 2, chunk_cols(4) * 4);
  }

  /// Two staging buffers for each warp, unless a narrow tile has no use for the second, or it would
  /// cost a stage of a short pipeline.
  [[nodiscard]] constexpr int chunk_buffers() const {
    if (is_wide()) return 0;
    const int stages = stages_within(max_shared_bytes, 2);
    const bool costly = stages < 5 && stages < stages_within(max_shared_bytes, 1);
    return rows == 64 || cols <= 64 || costly ? 1 : 2;
  }

  /// Shared memory holds the barriers, the staging buffers and then the stages.
  [[nodiscard]] constexpr int shared_bytes(int stages) const {
    // The FMA loop reads one line ahead.
    const int slack = form == Form::fma && stages > 0 ? line_bytes : 0;
    return bytes_before_stages(chunk_buffers()) + (stages * stage_bytes()) + slack;
  }

  /// Whether half an SM is enough for the tile. The next kernel's block then gets ready in the
  /// other.
  [[nodiscard]] constexpr bool can_be_lean() const {
    return stages(true) >= 4 && (form == Form::plain || rows * cols <= 64 * 64);
  }

  [[nodiscard]] constexpr int stages(bool lean) const {
    return stages_within(lean ? lean_shared_bytes : max_shared_bytes, chunk_buffers());
  }

  constexpr bool operator==(const Tile&) const = default;

 private:
  [[nodiscard]] constexpr int bytes_before_stages(int buffers) const {
    return barrier_bytes + (consumer_warps() * buffers * chunk_bytes());
  }

  [[nodiscard]] constexpr int stages_within(int bytes, int buffers) const {
    const int stages = (bytes - bytes_before_stages(buffers)) / stage_bytes();
    return stages < max_stages ? stages : max_stages;
  }
};

constexpr bool is_narrow(Tile tile) { return tile.cols <= 32; }

/// See `Rallies`. Long launches take large tiles. The wide types load too little to gain, and a
/// layer's producers have few registers.
constexpr bool can_rally(Tile tile, bool is_layer) {
  if (tile.is_wide()) return false;
  return is_layer ? tile == Tile{128, 256} : tile.rows * tile.cols >= 128 * 128;
}

/// With no second warpgroup to fill its waits, a promoted tile keeps two k-blocks in flight, if it
/// has the registers.
constexpr bool overlaps_promotion(Math math, Tile tile) {
  return is_promoted(math) && tile.form == Form::plain && tile.rows == 64 && tile.cols <= 64;
}

/// Whether the kernel can transpose 16-bit output as it stages it. A layer's tile of 256 columns
/// has another use for its buffers.
constexpr bool can_stage_transposed(Math math, Tile tile, bool is_layer) {
  return tile.form == Form::plain && !is_narrow(tile) &&
         (!is_layer || (is_16_bit(math) && tile.cols != 256));
}

// clang-format off
inline constexpr auto tiles = std::to_array<Tile>({
    {128, 320}, {128, 304}, {128, 288},
    {128, 272}, {128, 256}, {128, 240}, {128, 224}, {128, 208}, {128, 200}, {128, 192}, {128, 176},
    {128, 168}, {128, 160}, {128, 144}, {128, 128}, {128, 112}, {128, 96}, {128, 80}, {128, 64},
    {128, 48}, {128, 32}, {128, 16},
    {192, 208}, {192, 192}, {192, 176}, {192, 160}, {192, 144}, {192, 128}, {192, 112}, {192, 96},
    {192, 64},
    {64, 160}, {64, 128}, {64, 112}, {64, 96}, {64, 80}, {64, 64}, {64, 48}, {64, 32}, {64, 16}});

inline constexpr auto turned_tiles = std::to_array<Tile>({
    {128, 256}, {128, 224}, {128, 192}, {128, 160}, {128, 128}, {128, 96}, {128, 64}, {128, 32},
    {128, 16}, {64, 64}, {64, 32}});

inline constexpr auto fp32_tiles = std::to_array<Tile>({
    {128, 256}, {128, 192}, {128, 128}, {128, 64}, {64, 256}, {64, 128}, {32, 256},
    {256, 96}, {256, 64}, {256, 32}});

inline constexpr auto fp64_tiles = std::to_array<Tile>({
    {128, 128}, {128, 96}, {128, 64}, {128, 32}, {64, 192}, {64, 128}, {64, 64},
    {32, 256}, {32, 128}, {256, 48}});
// clang-format on

/// The few tiles that every type has.
constexpr bool is_main_tile(Math math, Tile tile) {
  if (tile.rows == 64) return tile.cols == 128 || tile.cols == 64;
  const int widest = is_promoted(math) ? 192 : 256;
  return tile.rows == 128 && (tile.cols == widest || tile.cols == 128 || tile.cols == 16);
}

/// Rarer types get fewer tiles, to keep the build short.
constexpr bool is_built(Math math, Tile tile) {
  if (math == Math::bf16 || math == Math::fp16 || is_wide(math)) return true;
  if (tile.is_turned() && math == Math::tf32) return true;
  const bool is_common =
      math == Math::tf32 || math == Math::e4m3 || math == Math::e4m3_promoted || math == Math::int8;
  // A panel of bytes is 128 rows wide.
  if (tile.is_turned())
    return tile.rows == 128 && (is_main_tile(math, tile) || (is_common && tile.cols == 64));
  if (is_main_tile(math, tile)) return true;
  if (!is_common || tile.cols > (is_promoted(math) ? 192 : 256)) return false;
  if (tile.rows > 128) return tile.cols == 96;
  const int finest = tile.rows == 64 ? 16 : is_promoted(math) || math == Math::tf32 ? 144 : 80;
  return tile.cols % 32 == 0 || tile.cols <= finest;
}

/// The tile of most large products has a second kernel for the commonest types. See `Short`.
constexpr Tile short_tile{128, 256};

constexpr bool has_short_kernel(Math math, Tile tile, bool is_layer) {
  return tile == short_tile && (math == Math::bf16 || math == Math::fp16 ||
                                math == (is_layer ? Math::e4m3_promoted : Math::e4m3));
}

/// With turners, a thread would start with too few registers for the widest wgmma.
constexpr bool has_turners(Math math, Tile tile) {
  return math == Math::tf32 ? tile.cols <= 192 : tile.cols == depth_of(math);
}

/// Calls `visit` with each tile that has a kernel.
template <class Visit>
constexpr void for_each_tile(Math math, Visit visit) {
  const auto visit_all = [&](const auto& list, Form form) {
    for (Tile tile : list) {
      tile.form = form == Form::turned && has_turners(math, tile) ? Form::turned_both : form;
      if (is_built(math, tile)) visit(tile);
    }
  };
  if (math == Math::fp32) return visit_all(fp32_tiles, Form::fma);
  if (math == Math::fp64) return visit_all(fp64_tiles, Form::mma);
  visit_all(tiles, Form::plain);
  if (!is_16_bit(math)) visit_all(turned_tiles, Form::turned);
}

/// Has no rows past the last.
constexpr Tile built_tile(Math math, int index) {
  Tile found;
  for_each_tile(math, [&](Tile tile) {
    if (index-- == 0) found = tile;
  });
  return found;
}

constexpr bool has_kernel(Math math, Tile tile) {
  bool found = false;
  for_each_tile(math, [&](Tile each) { found |= each == tile; });
  return found;
}

}  // namespace matdyno::cuda::hopper
