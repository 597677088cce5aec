#include <algorithm>
#include <cmath>

#include "backends/cuda/gemm/hopper/layer/plan.hpp"

namespace matdyno::cuda::hopper {
namespace {

// In nanoseconds, fitted to timings on H100s and H200s.
constexpr double ns_per_sum = 0.0109;
constexpr double ns_per_line = 0.609;
constexpr double promotion_ns = 58.9;
constexpr double least_ns_per_line = 0.982;
constexpr double tile_ns_per_sum = 0.0449;
/// Of the number of row tiles, over the root of those beyond one for each group.
constexpr double tile_spread = 0.4;
constexpr double launch_ns = 6320;
constexpr double tail_ns = 1000;
constexpr double tail_blocks = 25;     ///< What a shared last wave takes beyond its work.
constexpr double shown_share = 0.204;  ///< Of the shorter of computing and loading.
constexpr double row_effort = 0.00604;
constexpr double effort_per_col = 0.00023;
constexpr double idle_effort = 0.144;  ///< SMs without a last tile have no loads in flight.
constexpr double drift_lines = 7;      ///< A group's row tiles drift apart, and load B again.
constexpr double unskipped_drift_lines = 16;
constexpr double coupling_share = 0.0163;  ///< Clusters put tiles out of step that share B in L2.

constexpr int warpgroup_rows = 64;

/// A tile in which a block has `rows` rows.
double tile_time_ns(const Plan& plan, double rows) {
  const Tile tile = plan.variant.tile;
  const double loaded = std::ceil(rows / warpgroup_rows) * warpgroup_rows;
  const double sums = (plan.skips_idle_rows ? loaded : tile.rows) * tile.cols;
  const double lines = loaded + tile.cols;
  const double block_ns =
      (sums * ns_per_sum) + (lines * ns_per_line) + (is_promoted(plan.math) ? promotion_ns : 0);
  return (plan.schedule.k_blocks * std::max(block_ns, lines * least_ns_per_line)) +
         (sums * tile_ns_per_sum);
}

/// Of a positive number that lies evenly within `spread` of `mean`.
double mean_ceiling(double mean, double spread) {
  const auto integral = [](double x) {
    const double whole = std::floor(x);
    return (whole + 1) * (x - (whole / 2));
  };
  return std::max((integral(mean + spread) - integral(mean - spread)) / (2 * spread), 1.0);
}

}  // namespace

double estimate_grouped_seconds(const GemmProblem& problem, const Plan& plan,
                                const Hardware& hardware) {
  constexpr int samples = 32;
  const Variant& variant = plan.variant;
  const double groups = static_cast<double>(std::min(problem.groups, problem.m));
  const double mean_rows = static_cast<double>(problem.m) / groups;
  const int height = variant.tile.rows * variant.cluster_rows;
  double row_tiles = 0;
  double busy_ns = 0;
  for (int sample = 0; sample < samples; ++sample) {
    const double rows = std::ceil(mean_rows * (1 + (4 * (sample + 0.5) / samples)) / 3);
    const double down = std::ceil(rows / height);
    const double last_rows = (rows - ((down - 1) * height)) / variant.cluster_rows;
    row_tiles += down * groups / samples;
    busy_ns +=
        (((down - 1) * tile_time_ns(plan, variant.tile.rows)) + tile_time_ns(plan, last_rows)) *
        groups / samples;
  }
  const double mean_tile_ns = busy_ns / row_tiles;
  const double tiles_per_wave =
      1.0 * hardware.clusters(variant.cluster_size()) / plan.schedule.cols;
  const double mean_waves = row_tiles / tiles_per_wave;
  double waves =
      mean_ceiling(mean_waves, tile_spread * std::sqrt(row_tiles - groups + 1) / tiles_per_wave);
  if (variant.shared_tail)
    waves = std::min(waves, mean_waves + (tail_blocks / plan.schedule.k_blocks));
  const double computing_ns = waves * mean_tile_ns;

  const double m = static_cast<double>(problem.m);
  const double n = static_cast<double>(problem.n);
  const double bytes =
      ((m + (groups * n)) * static_cast<double>(problem.k) * size_of(problem.input)) +
      (m * n * size_of(problem.output));
  // Memory is used best by narrow tiles that load little of A, and share no part of B.
  const double lines_of_a = group_box_lines(
      variant.tile.rows,
      group_box_halvings(static_cast<int>(std::min<double>(mean_rows, height)), variant.tile.rows));
  const double sharing = std::min((row_tiles / groups) - 1, 1.0);
  const double drift = sharing * (plan.skips_idle_rows ? drift_lines : unskipped_drift_lines);
  const double effort =
      1 +
      (((row_effort * lines_of_a / std::sqrt(variant.cluster_cols)) + drift) / variant.tile.cols) +
      (effort_per_col * variant.tile.cols) + (idle_effort * ((waves / mean_waves) - 1));
  const double memory_ns = effort * bytes / hardware.memory_bytes_per_s * 1e9;
  const double coupling = variant.cluster_size() > 1 ? coupling_share * sharing : 0;
  return (launch_ns + (variant.shared_tail ? tail_ns : 0) +
          (std::max(computing_ns, memory_ns) * (1 + coupling)) +
          (shown_share * std::min(computing_ns, memory_ns))) *
         1e-9;
}

}  // namespace matdyno::cuda::hopper
