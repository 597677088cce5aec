#include "backends/gpu/pool/plan.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "backends/gpu/pool/bricks.hpp"
#include "backends/gpu/pool/shares.hpp"
#include "backends/gpu/pool/tiles.hpp"
#include "base/integer.hpp"
#include "matdyno/error.hpp"

namespace matdyno::gpu {
namespace {

constexpr int threads_to_fill_unit = 512;
constexpr int min_parallel_volume = 32;

/// Of 16 bytes. A serial kernel has a thread for each.
std::int64_t output_packs(const PoolGeometry& g) {
  return g.batch * g.output_positions() *
         ceil_div(g.channels, lanes_of(PoolAccess::vector16, g.type));
}

bool fits_unrolled(const PoolGeometry& g) {
  for (const AxisGeometry& axis : {g.outer, g.middle, g.inner}) {
    if (axis.window > unrolled_window || axis.dilation > 1) return false;
  }
  // Its taps are addressed with 32 bits.
  return g.position(unrolled_window, 0, 0) * g.channels <=
         std::numeric_limits<std::uint32_t>::max();
}

bool can_slide(const PoolGeometry& g) {
  return g.op == PoolOp::max && g.is_3d() && g.outer.window == 3 && g.outer.stride == 2;
}

bool fits(PoolVariant variant, const PoolGeometry& g) {
  if (!is_compiled(variant, g.indices)) return false;
  if (variant.walk == PoolWalk::parallel) return can_share(g, variant.access);
  if (variant.walk == PoolWalk::separable) return variant.access == tile_access(g) && can_tile(g);
  const int lanes = lanes_of(variant.access, g.type);
  return is_vector(variant.access) ? g.channels % lanes == 0 : g.channels >= lanes;
}

/// Those that give a window to one thread, the expected fastest first.
std::vector<PoolWalk> serial_walks(const PoolGeometry& g, int units) {
  using enum PoolWalk;
  if (fits_unrolled(g) && !g.indices) {
    if (can_slide(g)) {
      return sliding_pays(g, units) ? std::vector{sliding, unrolled, looped}
                                    : std::vector{unrolled, sliding, looped};
    }
    // A window of 2×2×2 would load most taps three times over.
    return g.is_3d() && g.window_volume() <= 8 ? std::vector{looped, unrolled}
                                               : std::vector{unrolled, looped};
  }
  return {looped};
}

/// How many windows have a tap in common, on average.
double overlap(const PoolGeometry& g) {
  double windows = 1;
  for (const AxisGeometry& axis : {g.outer, g.middle, g.inner})
    windows *= std::clamp<double>(1.0 * axis.window / axis.stride, 1, axis.outputs);
  return windows;
}

bool can_separate(const PoolGeometry& g) { return !g.indices && can_tile(g); }

bool slides_by_one(const PoolGeometry& g) {
  return std::ranges::any_of(std::array{g.outer, g.middle, g.inner}, [](const AxisGeometry& axis) {
    return shares_taps(axis) && axis.outputs >= run_length;
  });
}

/// Against a serial kernel, which starts sooner. The thresholds were measured on an H200.
bool separating_pays(const PoolGeometry& g, int units) {
  const double taps_per_unit = static_cast<double>(g.output_elements()) * g.window_volume() / units;
  const double inputs_per_unit = static_cast<double>(g.input_elements()) / units;
  const int lanes = lanes_of(PoolAccess::vector16, g.type);
  if (!fits_unrolled(g) && overlap(g) >= 4) return true;
  if (g.channels % lanes == 0) return slides_by_one(g) && taps_per_unit >= 12000 * lanes;
  if (slides_by_one(g)) return taps_per_unit >= 3000 * lanes;
  // What is left to gain is wider loads, and shifting those into place takes most of that.
  return g.channels % (lanes / 2) != 0 && inputs_per_unit >= 12000 &&
         (tile_access(g) == PoolAccess::flat || (g.type != Type::fp32 && g.channels < 32));
}

/// Where threads would be few, or each would stream through memory that no other reads.
bool sharing_pays(const PoolGeometry& g, int units) {
  const bool has_vectors = g.channels % lanes_of(PoolAccess::vector16, g.type) == 0;
  const std::int64_t threads = has_vectors ? output_packs(g) : g.output_elements();
  if (slides_by_one(g) && can_separate(g)) return false;
  return threads < std::int64_t{units} * 256 || g.output_positions() == 1 ||
         (has_vectors && overlap(g) < 2);
}

/// The expected fastest first.
std::vector<PoolWalk> walks_for(const PoolGeometry& g, int units) {
  std::vector<PoolWalk> walks = serial_walks(g, units);
  const auto add = [&](PoolWalk walk, bool pays) {
    walks.insert(pays ? walks.begin() : walks.end(), walk);
  };
  add(PoolWalk::separable, separating_pays(g, units));
  if (g.window_volume() >= min_parallel_volume) add(PoolWalk::parallel, sharing_pays(g, units));
  return walks;
}

Strides strides_of(const PoolGeometry& g, int AxisGeometry::* extent) {
  Strides strides{.inner = static_cast<std::uint32_t>(g.channels)};
  strides.middle = std::uint64_t{strides.inner} * (g.inner.*extent);
  strides.outer = strides.middle * (g.middle.*extent);
  strides.image = strides.outer * (g.outer.*extent);
  return strides;
}

}  // namespace

std::string PoolVariant::name() const {
  constexpr std::array accesses{"vector16", "vector8", "pair", "scalar", "flat", "shifted"};
  constexpr std::array walks{"unrolled-", "looped-", "sliding-", "parallel-", "separable-"};
  return std::string(walks.at(static_cast<int>(walk))) + accesses.at(static_cast<int>(access));
}

Divisor::Divisor(std::uint32_t value) : value_(value), shift_(std::bit_width(value - 1)) {
  multiplier_ = (((std::uint64_t{1} << shift_) - value) << 32) / value + 1;
}

std::vector<PoolVariant> pool_variants(const PoolGeometry& geometry, int units) {
  std::array accesses{PoolAccess::vector16, PoolAccess::vector8, PoolAccess::flat,
                      PoolAccess::shifted,  PoolAccess::pair,    PoolAccess::scalar};
  // A problem too small to fill the device is done sooner by more threads with less work each.
  if (output_packs(geometry) < std::int64_t{units} * threads_to_fill_unit) {
    std::swap(accesses[0], accesses[1]);
  }

  std::vector<PoolVariant> variants;
  for (const PoolWalk walk : walks_for(geometry, units)) {
    for (const PoolAccess access : accesses) {
      const PoolVariant variant{.walk = walk, .access = access};
      if (fits(variant, geometry)) variants.push_back(variant);
    }
  }
  return variants;
}

PoolLaunch plan_pool_launch(const PoolGeometry& geometry, PoolVariant variant,
                            const PoolMeans& means) {
  PoolLaunch launch =
      variant.walk == PoolWalk::parallel    ? plan_shares(geometry, variant.access, means)
      : variant.walk == PoolWalk::separable ? plan_tiles(geometry, means.units)
                                            : plan_bricks(geometry, variant, means.units);
  if (launch.blocks > std::numeric_limits<std::int32_t>::max()) {
    throw Unsupported("this pooling would need 2^31 thread blocks or more");
  }
  launch.args.input = strides_of(launch.args.geometry, &AxisGeometry::size);
  launch.args.output = strides_of(launch.args.geometry, &AxisGeometry::outputs);
  if (geometry.op != PoolOp::avg) launch.summing_depth = 0;
  return launch;
}

bool is_aligned(const PoolOperands& operands) {
  constexpr std::uintptr_t alignment = 16;
  const auto address = [](const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer);
  };
  return (address(operands.input) | address(operands.output) | address(operands.indices)) %
             alignment ==
         0;
}

}  // namespace matdyno::gpu
