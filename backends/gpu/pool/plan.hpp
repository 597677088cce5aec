#pragma once

// Which pooling kernel runs, and how its threads are laid over the output. Plain host code.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "backends/gpu/pool/args.hpp"

namespace matdyno::gpu {

/// The unrolled kernels take windows up to this size along each axis.
constexpr int unrolled_window = 3;
/// What the registers of a sliding kernel leave room for.
constexpr int sliding_blocks_per_unit = 2;
constexpr int parallel_threads = 512;
/// The parallel kernel merges so many partial results at a time.
constexpr int merge_radix = 8;
/// How many loads a thread of the parallel kernel has under way: what its registers hold.
constexpr int parallel_batch(int lanes) { return lanes == 1 ? 16 : 8; }
/// What the first block of a cluster can take from all of them.
constexpr int gathered_partials = 1024;
/// A workspace begins with so many counters, one for each team of blocks that meets there.
constexpr int most_meetings = 256;
/// A sum, or a maximum with its offset.
constexpr int partial_bytes(PoolOp op) { return op == PoolOp::max ? 8 : 4; }
constexpr int separable_threads = 256;
constexpr int separable_shared_bytes = 32 << 10;
/// A thread of the separable kernel makes so many outputs along an axis.
constexpr int run_length = 4;

/// How a window's taps are fetched. The first three reduce them in one thread, in PyTorch's order.
enum class PoolWalk : std::uint8_t {
  unrolled,   ///< All at once.
  looped,     ///< A few at a time.
  sliding,    ///< A plane at a time, along a run of overlapping windows.
  parallel,   ///< By many threads, whose results are merged in a fixed order.
  separable,  ///< Down the columns into shared memory, and then along the rows.
};

/// How a thread loads its share of the channels.
enum class PoolAccess : std::uint8_t {
  vector16,  ///< 16 aligned bytes at once.
  vector8,   ///< 8 aligned bytes at once.
  pair,      ///< Two elements, one by one, for channel counts that leave no alignment.
  scalar,
  flat,     ///< 16 aligned bytes of a row, whichever positions and channels they hold.
  shifted,  ///< The same from rows that are not aligned, cut from two aligned loads.
};

constexpr bool is_flat(PoolAccess access) {
  return access == PoolAccess::flat || access == PoolAccess::shifted;
}

constexpr int lanes_of(PoolAccess access, Type type) {
  if (access == PoolAccess::vector16 || is_flat(access)) return 16 / size_of(type);
  if (access == PoolAccess::vector8) return 8 / size_of(type);
  return access == PoolAccess::pair ? 2 : 1;
}

constexpr int bytes_of(PoolAccess access, Type type) {
  return lanes_of(access, type) * size_of(type);
}

constexpr bool is_vector(PoolAccess access) {
  return access != PoolAccess::pair && access != PoolAccess::scalar;
}

struct PoolVariant {
  PoolWalk walk = PoolWalk::looped;
  PoolAccess access = PoolAccess::scalar;

  /// As in "unrolled-vector8".
  [[nodiscard]] std::string name() const;
};

/// Each kernel costs build time on every architecture. Wider loads gain nothing where one thread's
/// indices take the longest.
constexpr bool is_compiled(PoolVariant variant, bool indices) {
  using enum PoolAccess;
  const PoolAccess access = variant.access;
  switch (variant.walk) {
    case PoolWalk::unrolled:
      return !indices && !is_flat(access);
    case PoolWalk::looped:
      return indices ? access == vector8 || access == scalar : !is_flat(access);
    case PoolWalk::sliding:
      return !indices && access == vector16;
    case PoolWalk::parallel:
      return access == vector16 || access == flat || access == scalar;
    case PoolWalk::separable:
      return !indices && (access == vector16 || is_flat(access));
  }
  return false;
}

/// Whether the windows of a run have most of their taps in common.
constexpr bool shares_taps(const AxisGeometry& axis) {
  return axis.stride == 1 && axis.window >= run_length - 1;
}

/// How many blocks of the separable kernel a unit's registers hold.
constexpr int resident_tiles(PoolOp op, Type type, PoolAccess access) {
  if (access == PoolAccess::shifted) return 2;
  return op == PoolOp::avg && type != Type::fp32 ? 3 : 4;
}

/// Threads that move few bytes get larger blocks, or starting the blocks would take the longest.
constexpr int max_threads_of(PoolAccess access, Type type) {
  return bytes_of(access, type) < 8 ? 512 : 256;
}

struct PoolLaunch {
  PoolVariant variant;
  PoolArgs args;
  std::array<unsigned, 3> block{};
  std::int64_t blocks = 0;
  /// The most additions that a tap of an average goes through. 0 if the order is the reference's.
  int summing_depth = 0;
  std::size_t workspace_bytes = 0;
};

/// What a launch can count on.
struct PoolMeans {
  int units = 1;  ///< SMs or CUs.
  int largest_cluster = 1;
  bool has_workspace = false;
};

/// The kernels that can run `geometry` on a device of `units` SMs or CUs, the expected fastest
/// first. Those that are no vectors need no alignment, and there is always one.
std::vector<PoolVariant> pool_variants(const PoolGeometry& geometry, int units);

/// Throws `Unsupported` when the grid would have 2^31 blocks or more.
PoolLaunch plan_pool_launch(const PoolGeometry& geometry, PoolVariant variant,
                            const PoolMeans& means);

/// Whether the operands are aligned as vectors need.
bool is_aligned(const PoolOperands& operands);

}  // namespace matdyno::gpu
