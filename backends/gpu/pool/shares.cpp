#include "backends/gpu/pool/shares.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <optional>

#include "base/integer.hpp"

namespace matdyno::gpu {
namespace {

/// The threads of a block along x, y and z, and the blocks that share its windows.
struct Split {
  int packs = 1, sharers = 1, outputs = 1, parts = 1;
  Meeting meeting = Meeting::none;
};

bool is_global(const PoolGeometry& g) {
  return std::ranges::all_of(std::array{g.outer, g.middle, g.inner}, [](const AxisGeometry& axis) {
    return axis.outputs == 1 && axis.window == axis.size && axis.pad == 0 && axis.dilation == 1;
  });
}

/// The fewest positions that fill whole packs.
int fold_of(const PoolGeometry& g, PoolAccess access) {
  const int lanes = lanes_of(access, g.type);
  return lanes / std::gcd(g.channels, lanes);
}

int packs_of(const PoolGeometry& g, PoolAccess access) {
  return g.channels / std::gcd(g.channels, lanes_of(access, g.type));
}

int packs_in_line(const PoolGeometry& g, PoolAccess access) {
  return 128 / bytes_of(access, g.type);
}

/// In a tree of pairs.
int additions_to_merge(int rows) { return std::bit_width(static_cast<unsigned>(rows - 1)); }

/// The blocks of a team have the same windows and channels.
std::int64_t teams_of(const PoolGeometry& g, PoolAccess access, const Split& split) {
  return ceil_div(g.batch * g.output_positions(), split.outputs) *
         ceil_div(packs_of(g, access), split.packs);
}

PoolLaunch launch_of(const PoolGeometry& g, PoolAccess access, const Split& split, int units) {
  const int fold = fold_of(g, access);
  const int taps = g.window_volume() / fold;
  const std::int64_t outputs = g.batch * g.output_positions();
  const std::int64_t slices = ceil_div(packs_of(g, access), split.packs);
  const int threads = split.packs * split.sharers * split.outputs;
  const Shares shares{.parts = Divisor(split.parts),
                      .meeting = split.meeting,
                      .outputs = static_cast<std::uint32_t>(outputs),
                      .slices = Divisor(slices),
                      .inner = Divisor(g.inner.outputs),
                      .middle = Divisor(g.middle.outputs),
                      .outer = Divisor(g.outer.outputs),
                      .inner_taps = Divisor(g.inner.window),
                      .middle_taps = Divisor(g.middle.window),
                      .fold = fold,
                      .channels = Divisor(g.channels),
                      .taps = static_cast<std::uint32_t>(taps),
                      .is_contiguous = is_global(g)};
  const std::int64_t blocks = teams_of(g, access, split) * split.parts;
  const bool needs_workspace = split.meeting == Meeting::in_workspace;
  const std::size_t workspace_bytes =
      (most_meetings * sizeof(unsigned)) +
      (blocks * split.packs * lanes_of(access, g.type) * partial_bytes(g.op));
  return {.variant = {PoolWalk::parallel, access},
          .args = {.geometry = g,
                   .shares = shares,
                   .early_blocks = static_cast<unsigned>(units * 256 / threads)},
          .block = {static_cast<unsigned>(split.packs), static_cast<unsigned>(split.sharers),
                    static_cast<unsigned>(split.outputs)},
          .blocks = blocks,
          .summing_depth = static_cast<int>(ceil_div(taps, split.sharers * split.parts)) +
                           additions_to_merge(split.sharers * fold) +
                           additions_to_merge(split.parts),
          .workspace_bytes = needs_workspace ? workspace_bytes : 0};
}

/// Eight maxima with their offsets take a thread much longer to merge than anything else does.
bool merges_slowly(const PoolGeometry& g) { return g.op == PoolOp::max && g.type != Type::fp32; }

/// The threads that should share a window: a batch of loads for each if a block then holds them, or
/// else a wave or two of them in all. The numbers here and below were tuned on an H100 and an H200.
int wanted_sharers(const PoolGeometry& g, PoolAccess access, int units) {
  const std::int64_t columns = g.batch * g.output_positions() * packs_of(g, access);
  const int taps = g.window_volume() / fold_of(g, access);
  const auto most =
      std::bit_ceil<std::uint64_t>(ceil_div(taps, parallel_batch(lanes_of(access, g.type))));
  // Short blocks even out the end.
  const int least = merges_slowly(g) ? 8 : most <= 64 && is_vector(access) ? 64 : 16;
  const int threads_per_unit = merges_slowly(g) ? 1536 : 2048;
  const auto to_fill = std::bit_floor<std::uint64_t>(units * threads_per_unit / columns);
  return static_cast<int>(std::min(std::max<std::uint64_t>(to_fill, least), most));
}

/// The rounds of loads that a window would take one block.
std::int64_t batches_of(const PoolGeometry& g, PoolAccess access, const Split& split) {
  return ceil_div(g.window_volume() / fold_of(g, access),
                  split.sharers * parallel_batch(lanes_of(access, g.type)));
}

/// The split whose slices are `width` packs wide.
Split split_at(const PoolGeometry& g, PoolAccess access, int width, int units,
               int largest_cluster) {
  constexpr int least_threads = 256;
  constexpr int most_outputs = 64;
  const int lanes = lanes_of(access, g.type);
  const std::int64_t outputs = g.batch * g.output_positions();
  const int wanted = wanted_sharers(g, access, units);
  Split split{.packs = width, .sharers = std::min(wanted, parallel_threads / width)};
  split.outputs = static_cast<int>(std::clamp<std::int64_t>(
      least_threads / (width * split.sharers), 1, std::min<std::int64_t>(outputs, most_outputs)));

  const std::int64_t blocks = outputs * ceil_div(packs_of(g, access), width);
  const int row = is_flat(access) ? g.channels : width * lanes;
  const std::int64_t batches = batches_of(g, access, split);
  for (int next = 2; next <= std::min(largest_cluster, gathered_partials / row); next *= 2) {
    // A large cluster needs its units in one part of the chip, which leaves some over. Meeting the
    // other blocks takes about as long as a batch.
    const std::int64_t room = next < 8 ? units : units * 7 / 8;
    const int spare_batches = blocks * next <= units / 2 ? 1 : 2;
    if (split.sharers == wanted || blocks * next > room || batches <= spare_batches * split.parts)
      break;
    split.parts = next;
    split.meeting = Meeting::in_cluster;
  }
  return split;
}

/// A slice that is mostly empty, or that starts within a line, would cost more than a wider one.
int slice_width(const PoolGeometry& g, PoolAccess access, int usual) {
  const int packs = packs_of(g, access);
  const int line = packs_in_line(g, access);
  return is_flat(access) || (packs < 3 * line && packs % line != 0) ? packs
                                                                    : std::min(usual, packs);
}

/// Slices are a cache line or two wide, and as narrow as a sector if blocks would be too few.
Split choose_split(const PoolGeometry& g, PoolAccess access, int units, int largest_cluster) {
  const int packs = packs_of(g, access);
  const int line = packs_in_line(g, access);
  const int usual = wanted_sharers(g, access, units) <= 16 ? 2 * line : line;
  int width = slice_width(g, access, usual);
  while (true) {
    Split split = split_at(g, access, width, units, largest_cluster);
    const std::int64_t blocks =
        g.batch * g.output_positions() * ceil_div(packs, width) * split.parts;
    // Units with two large blocks would hold up the end.
    if (blocks > units && blocks < 2 * units && 2 * width * split.sharers > parallel_threads &&
        split.sharers > 1)
      split.sharers /= 2;
    if (is_flat(access) || width <= line / 4 || 5 * blocks >= 2 * units) return split;
    width = static_cast<int>(std::bit_floor<unsigned>(width - 1));
  }
}

/// Fills the units with blocks, in any number for a window. Nothing if windows are too many.
std::optional<Split> spread_widely(const PoolGeometry& g, PoolAccess access, int units) {
  Split split{.packs = slice_width(g, access, packs_in_line(g, access)),
              .meeting = Meeting::in_workspace};
  split.sharers = parallel_threads / split.packs;
  const std::int64_t teams = teams_of(g, access, split);
  const std::int64_t batches = batches_of(g, access, split);
  // With one for each unit, pairs of them may land together while other units idle.
  const int blocks_per_unit = 2 * batches * teams >= 5 * units ? 2 : 1;
  split.parts = static_cast<int>(
      std::min<std::int64_t>({blocks_per_unit * units / teams, 2 * split.sharers, batches}));
  if (split.parts < 2 || teams > most_meetings) return std::nullopt;
  return split;
}

/// Meeting in the workspace takes longer. That pays where blocks have much to read, and are either
/// few or in more clusters than fit without sharing units.
bool spreading_pays(const PoolGeometry& g, PoolAccess access, const Split& usual, int units) {
  const std::int64_t blocks = teams_of(g, access, usual) * usual.parts;
  const bool is_crowded = usual.parts >= 4 && 8 * blocks > 7 * units;
  return g.bytes_moved() / blocks >= 48 << 10 && (2 * blocks <= units || is_crowded);
}

/// About thirty long windows suit neither power of two, and cost less in clusters than in the
/// workspace. Half-size blocks leave room for the next launch.
std::optional<Split> in_sextets(const PoolGeometry& g, PoolAccess access, const PoolMeans& means) {
  Split split{.packs = slice_width(g, access, packs_in_line(g, access)),
              .parts = 6,
              .meeting = Meeting::in_cluster};
  split.sharers = parallel_threads / 2 / split.packs;
  const std::int64_t blocks = teams_of(g, access, split) * split.parts;
  const double per_unit = static_cast<double>(blocks) / means.units;
  const bool fits = access == PoolAccess::vector16 && split.parts <= means.largest_cluster &&
                    split.parts * split.packs * lanes_of(access, g.type) <= gathered_partials;
  if (!fits || per_unit < 1.3 || per_unit > 1.85 || g.bytes_moved() / blocks < 64 << 10)
    return std::nullopt;
  return split;
}

/// The fewest sharers that need no more batches, so that the last batch is as full as the others.
int even_sharers(const PoolGeometry& g, PoolAccess access, const Split& split) {
  const std::int64_t batches = ceil_div(batches_of(g, access, split), split.parts);
  if (batches == 1 || split.outputs > 1) return split.sharers;
  const std::int64_t own_taps = batches * parallel_batch(lanes_of(access, g.type));
  const std::int64_t needed =
      ceil_div(g.window_volume() / fold_of(g, access), own_taps * split.parts);
  // Each fetches two parts at most.
  return static_cast<int>(
      std::max(needed, split.meeting == Meeting::in_workspace ? ceil_div(split.parts, 2) : 1));
}

}  // namespace

bool can_share(const PoolGeometry& g, PoolAccess access) {
  if (g.batch * g.output_positions() > std::numeric_limits<std::int32_t>::max() / 2) return false;
  const int fold = fold_of(g, access);
  if (!is_flat(access)) return fold == 1;
  return fold > 1 && is_global(g) && g.window_volume() % fold == 0 &&
         packs_of(g, access) <= parallel_threads;
}

PoolLaunch plan_shares(const PoolGeometry& g, PoolAccess access, const PoolMeans& means) {
  Split split = choose_split(g, access, means.units, means.largest_cluster);
  if (const auto sextets = in_sextets(g, access, means)) {
    split = *sextets;
  } else if (means.has_workspace && spreading_pays(g, access, split, means.units)) {
    split = spread_widely(g, access, means.units).value_or(split);
  }
  split.sharers = even_sharers(g, access, split);
  return launch_of(g, access, split, means.units);
}

}  // namespace matdyno::gpu
