#pragma once

#include <array>
#include <cstdint>

#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/hopper/tile.hpp"
#include "backends/cuda/gemm/split/fp32/arithmetic.hpp"
#include "base/integer.hpp"

// What the host passes to the kernels, and its way into them. They run in the order given here,
// and then the native kernel, on standby.
namespace matdyno::cuda::split::fp32 {

/// Which way a launch takes. Each word is only ever raised, so the order of blocks is no matter.
struct Verdict {
  std::uint32_t needs_safe_way;
  std::uint32_t needs_native;  ///< Overrides the other.
};

/// Of a row scaled for the fast way. Integers add up the same in any order.
struct alignas(16) Tally {
  unsigned long long squares;  // NOLINT(google-runtime-int): as atomicAdd spells it.
  std::uint32_t tiny;
};

/// A block cuts a patch of an operand, of which each thread holds quads of one row.
constexpr int patch_threads = 512;
constexpr int patch_quads = 8;
constexpr int fewest_row_threads = 8;
/// An operand that is not k-major is turned in shared memory, whose rows are padded by a quad.
constexpr int turning_bytes =
    ((patch_threads * patch_quads) + (patch_threads / fewest_row_threads)) * 4 * sizeof(float);

/// A or B, as given and as cut.
struct Operand {
  const float* data = nullptr;
  std::int64_t line_stride = 0, layer_stride = 0;
  int rows = 0, layers = 0;
  bool k_major = true;
  bool aligned = false;  ///< Lines start on 16 bytes.

  hopper::Divisor row_threads;
  hopper::Divisor row_patches, k_patches;
  int patches = 0;

  /// For each layer, k-block and piece, a plane of `rows` × `block_depth` elements. A layer has
  /// room for the safe way's.
  std::uint16_t* planes = nullptr;
  int layer_planes = 0;

  /// One of each for every row, with layers `noted_rows` apart.
  int* exponents = nullptr;
  Tally* tallies = nullptr;
  std::uint32_t* peaks = nullptr;  ///< Zero between launches.
  int noted_rows = 0;

  /// Whether a row's largest element must be found by a pass of its own.
  [[nodiscard]] constexpr bool needs_survey() const { return k_patches.value() > 1; }

  [[nodiscard]] constexpr int layer_of(int batch) const { return layers > 1 ? batch : 0; }

  [[nodiscard]] constexpr std::int64_t note_of(int layer, int row) const {
    return (std::int64_t{layer} * noted_rows) + row;
  }

  [[nodiscard]] constexpr std::int64_t plane_size() const {
    return std::int64_t{rows} * block_depth;
  }

  template <class Way>
  [[nodiscard]] constexpr std::uint16_t* piece_at(int layer, int row, unsigned k, int piece) const {
    const unsigned plane = (layer * layer_planes) + (k / block_depth * Way::pieces) + piece;
    return planes + (plane * plane_size()) + (std::int64_t{row} * block_depth) + (k % block_depth);
  }
};

struct CutParams {
  Operand operands[2];
  int k = 0, k_blocks = 0;
  int growth = 0;                            ///< Of alpha.
  hopper::Divisor guard_down, guard_across;  ///< The guard's blocks for one product of the batch.
  Verdict* verdict = nullptr;
};

/// Finds the peaks of operands that need it. A block for each of their patches.
const void* survey_kernel();

/// Cuts both operands for the fast way, and clears the verdict. A block for each patch.
const void* cut_kernel();

/// Each warp of the guard's blocks judges a patch of the output.
constexpr int guard_rows = 32, guard_cols = 64, guard_warps = 4;

constexpr std::int64_t guard_blocks_down(std::int64_t m) {
  return ceil_div(m, std::int64_t{guard_rows} * guard_warps);
}
constexpr std::int64_t guard_blocks_across(std::int64_t n) { return ceil_div(n, guard_cols); }

/// Raises the verdict.
const void* guard_kernel();

/// Cuts both operands anew if the safe way is needed, and clears the peaks. Any number of blocks.
const void* recut_kernel();

struct ProductParams : hopper::Params {
  Operand operands[2];  ///< Their planes are the `inputs`.
  const Verdict* verdict = nullptr;
};

constexpr int tile_rows = 128;
inline constexpr std::array tile_widths{208, 192, 176, 160, 128, 96, 64};

/// Only narrow tiles have registers for a third set of sums.
constexpr bool has_spare_sums(int cols) { return cols <= 128; }

/// Pieces of k that are added one after another. The roundings of a longer chain would be most of
/// the error, so more pieces take a set of spare sums.
constexpr int longest_chain = 7;

/// Two sets of sums need the producers' registers from here on.
constexpr bool trades_registers(int cols) { return cols >= 128; }

constexpr int product_threads(int cols) {
  const int producers = trades_registers(cols) ? hopper::group_warps : hopper::producer_warps;
  return ((tile_rows / hopper::warp_rows) + producers) * hopper::warp_threads;
}

/// For one of `tile_widths`.
const void* product_kernel(int cols);

}  // namespace matdyno::cuda::split::fp32
