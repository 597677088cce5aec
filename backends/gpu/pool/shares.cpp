#include "backends/gpu/pool/shares.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "base/integer.hpp"

namespace matdyno::gpu {
namespace {

/// The threads of a block along x, y and z, and the blocks of a cluster.
struct Split {
  int packs = 1, sharers = 1, outputs = 1, cluster = 1;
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

int additions_to_merge(int rows) {
  return rows == 1 ? 0
                   : std::min(rows, merge_radix) - 1 +
                         additions_to_merge(static_cast<int>(ceil_div(rows, merge_radix)));
}

PoolLaunch launch_of(const PoolGeometry& g, PoolAccess access, const Split& split, int units) {
  const int fold = fold_of(g, access);
  const int taps = g.window_volume() / fold;
  const std::int64_t outputs = g.batch * g.output_positions();
  const std::int64_t slices = ceil_div(packs_of(g, access), split.packs);
  const int threads = split.packs * split.sharers * split.outputs;
  const Shares shares{.cluster_bits = std::countr_zero(static_cast<unsigned>(split.cluster)),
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
  return {.variant = {PoolWalk::parallel, access},
          .args = {.geometry = g,
                   .shares = shares,
                   .early_blocks = static_cast<unsigned>(units * 256 / threads)},
          .block = {static_cast<unsigned>(split.packs), static_cast<unsigned>(split.sharers),
                    static_cast<unsigned>(split.outputs)},
          .blocks = ceil_div(outputs, split.outputs) * slices * split.cluster,
          .summing_depth = static_cast<int>(ceil_div(taps, split.sharers * split.cluster)) +
                           additions_to_merge(split.sharers * fold) +
                           additions_to_merge(split.cluster)};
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
  const std::int64_t batches =
      ceil_div(g.window_volume() / fold_of(g, access), split.sharers * parallel_batch(lanes));
  for (int next = 2; next <= std::min(largest_cluster, gathered_partials / row); next *= 2) {
    // A large cluster needs its units in one part of the chip, which leaves some over. Meeting the
    // other blocks takes about as long as a batch.
    const std::int64_t room = next < 8 ? units : units * 7 / 8;
    const int spare_batches = blocks * next <= units / 2 ? 1 : 2;
    if (split.sharers == wanted || blocks * next > room || batches <= spare_batches * split.cluster)
      break;
    split.cluster = next;
  }
  return split;
}

/// Slices are a cache line or two wide, and as narrow as a sector if blocks would be too few.
Split choose_split(const PoolGeometry& g, PoolAccess access, int units, int largest_cluster) {
  const int packs = packs_of(g, access);
  const int line = 128 / bytes_of(access, g.type);
  const int usual = wanted_sharers(g, access, units) <= 16 ? 2 * line : line;
  // A slice that is mostly empty, or that starts within a line, would cost more.
  int width =
      is_flat(access) || (packs < 3 * line && packs % line != 0) ? packs : std::min(usual, packs);
  while (true) {
    Split split = split_at(g, access, width, units, largest_cluster);
    const std::int64_t blocks =
        g.batch * g.output_positions() * ceil_div(packs, width) * split.cluster;
    // Units with two large blocks would hold up the end.
    if (blocks > units && blocks < 2 * units && 2 * width * split.sharers > parallel_threads &&
        split.sharers > 1)
      split.sharers /= 2;
    if (is_flat(access) || width <= line / 4 || 5 * blocks >= 2 * units) return split;
    width = static_cast<int>(std::bit_floor<unsigned>(width - 1));
  }
}

}  // namespace

bool can_share(const PoolGeometry& g, PoolAccess access) {
  if (g.batch * g.output_positions() > std::numeric_limits<std::int32_t>::max() / 2) return false;
  const int fold = fold_of(g, access);
  if (!is_flat(access)) return fold == 1;
  return fold > 1 && is_global(g) && g.window_volume() % fold == 0 &&
         packs_of(g, access) <= parallel_threads;
}

PoolLaunch plan_shares(const PoolGeometry& g, PoolAccess access, int units, int largest_cluster) {
  return launch_of(g, access, choose_split(g, access, units, largest_cluster), units);
}

}  // namespace matdyno::gpu
