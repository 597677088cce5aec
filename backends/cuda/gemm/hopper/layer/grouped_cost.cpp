#include <algorithm>
#include <cmath>

#include "backends/cuda/gemm/hopper/layer/plan.hpp"

namespace matdyno::cuda::hopper {
namespace {

// In nanoseconds, fitted to timings on H100s and H200s with every SM busy.
constexpr double ns_per_sum = 0.0143;
constexpr double ns_per_line = 0.652;
constexpr double promotion_ns = 59;
constexpr double least_ns_per_line = 1.6;
constexpr double tile_ns = 116;
constexpr double tile_ns_per_sum = 0.0375;
constexpr double tile_spread =
    0.485;  ///< Of the number of row tiles, over the root of those beyond one for each group.
constexpr double launch_ns = 3650;
constexpr double multicast_share = 0.932;  ///< Of a line's cost, for each of two that share it.
constexpr double shown_share = 0.126;      ///< Of the shorter of computing and loading.
constexpr double last_tile_share = 0.133;
constexpr double row_effort = 0.00393;
constexpr double drift_lines = 6.05;       ///< A group's row tiles drift apart, and load B again.
constexpr double promoted_lone_ns = 26.9;  ///< No second warpgroup hides the promotion.
constexpr double coupling_share = 0.0321;  ///< Clusters put tiles out of step that share B in L2.
constexpr double effort_per_col = 0.000308;

constexpr int warpgroup_rows = 64;

/// A tile in which a block has `rows` rows.
double tile_time_ns(const Plan& plan, double rows) {
  const Variant& variant = plan.variant;
  const double loaded = std::ceil(rows / warpgroup_rows) * warpgroup_rows;
  const double sums = (plan.skips_idle_rows ? loaded : variant.tile.rows) * variant.tile.cols;
  const double lines =
      (loaded * (variant.cluster_cols > 1 ? multicast_share : 1)) + variant.tile.cols;
  const double promoting_ns = promotion_ns + (loaded == warpgroup_rows ? promoted_lone_ns : 0);
  const double block_ns =
      (sums * ns_per_sum) + (lines * ns_per_line) + (is_promoted(plan.math) ? promoting_ns : 0);
  return (plan.schedule.k_blocks *
          std::max(block_ns, (loaded + variant.tile.cols) * least_ns_per_line)) +
         tile_ns + (sums * tile_ns_per_sum);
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
  const double waves = mean_ceiling(
      row_tiles / tiles_per_wave, tile_spread * std::sqrt(row_tiles - groups + 1) / tiles_per_wave);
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
  const double effort =
      1 + (row_effort * lines_of_a / variant.tile.cols / std::sqrt(variant.cluster_cols)) +
      (effort_per_col * variant.tile.cols) +
      (drift_lines * std::min((row_tiles / groups) - 1, 1.0) / variant.tile.cols);
  const double memory_ns = effort * bytes / hardware.memory_bytes_per_s * 1e9;
  const bool is_coupled = variant.cluster_size() > 1 && !plan.skips_idle_rows;
  const double coupling = is_coupled ? coupling_share * std::min((row_tiles / groups) - 1, 1.0) : 0;
  return (launch_ns + (std::max(computing_ns, memory_ns) * (1 + coupling)) +
          (shown_share * std::min(computing_ns, memory_ns)) + (last_tile_share * mean_tile_ns)) *
         1e-9;
}

}  // namespace matdyno::cuda::hopper
