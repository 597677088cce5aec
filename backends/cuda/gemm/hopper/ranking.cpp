#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "backends/cuda/gemm/hopper/cost_model.hpp"
#include "backends/cuda/gemm/hopper/layer/plan.hpp"

namespace matdyno::cuda::hopper {
namespace {

/// The most rows that a narrow tile can leave unused without needing another wave.
int rows_to_spare(const Schedule& schedule, const Variant& variant, const GemmProblem& problem,
                  const Hardware& hardware) {
  if (variant.tile.cols > 64 || problem.groups > 0) return 0;
  const int workers = hardware.clusters(variant.cluster_size());
  const std::int64_t tile_rows = round_up(schedule.whole_tiles, workers) /
                                 (schedule.cols * problem.batch) * variant.cluster_rows;
  const std::int64_t needed = ceil_div(variant.swapped ? problem.n : problem.m, tile_rows);
  return variant.tile.rows - static_cast<int>(round_up(needed, warp_rows));
}

/// The ways to keep the SMs busy with one tile, cluster and orientation.
void add_divisions(std::vector<Variant>& variants, Variant variant, const GemmProblem& problem,
                   const Hardware& hardware) {
  const auto schedule = make_schedule(problem, variant, hardware);
  if (!schedule) return;
  const int most_splits = std::min(
      hardware.clusters(variant.cluster_size()) / schedule->whole_tiles, schedule->k_blocks / 2);
  const int idle_rows = rows_to_spare(*schedule, variant, problem, hardware);
  for (const bool lean : {false, true}) {
    // Two blocks of one launch may land on the same SM, which a long run would pay for.
    if (lean && schedule->whole_tiles > hardware.clusters(variant.cluster_size())) continue;
    variant.lean = lean;
    variants.push_back(variant);
    if (!lean) variants.emplace_back(variant).shared_tail = true;
    if (idle_rows > 0) variants.emplace_back(variant).idle_rows = idle_rows;
    for (const int parts : {2, 3, 4, 6, 8}) variants.emplace_back(variant).parts = parts;
    for (const int splits : {most_splits, most_splits / 2}) {
      if (splits > 1) variants.emplace_back(variant).splits = splits;
    }
  }
}

std::vector<Variant> list_variants(const GemmProblem& problem, const Hardware& hardware) {
  constexpr std::array<std::pair<int, int>, 8> clusters{
      {{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {1, 4}, {4, 2}, {2, 4}}};
  const Math math = math_of(problem);
  std::vector<Variant> variants;
  const auto add_clusters = [&](Variant variant) {
    const Tile tile = variant.tile;
    for (const auto& [rows, cols] : clusters) {
      // A block with no output at all would only get in the way.
      if ((variant.swapped ? problem.n : problem.m) <= (rows - 1) * tile.rows ||
          (variant.swapped ? problem.m : problem.n) <= (cols - 1) * tile.cols ||
          (tile.is_wide() && rows * cols > 2)) {
        continue;
      }
      variant.cluster_rows = rows;
      variant.cluster_cols = cols;
      add_divisions(variants, variant, problem, hardware);
    }
  };
  for (const bool swapped : {false, true}) {
    const bool rows_are_k_major = (swapped ? b_is_k_major : a_is_k_major)(problem.layout);
    const auto add_tile = [&](Tile tile) {
      if (tile.is_turned() ? rows_are_k_major
                           : swapped && problem.m >= problem.n && size_of(problem.output) != 2)
        return;
      add_clusters({.tile = tile, .swapped = swapped});
      if (tile.form == Form::turned_both && problem.layout == Layout::nt)
        add_clusters({.tile = tile, .swapped = swapped, .turns_cols = true});
    };
    // A layer that splits k takes the plain kernels, and a plain product may take a layer's.
    if (problem.groups == 0) for_each_tile(math, add_tile);
    for (const Tile tile : tiles) {
      if (is_built_for_layers(math, tile) && (problem.groups > 0 || !has_kernel(math, tile)))
        add_tile(tile);
    }
  }
  return variants;
}

}  // namespace

std::vector<Plan> rank_plans(const GemmProblem& problem, const Hardware& hardware) {
  std::vector<Plan> plans;
  for (const Variant& variant : list_variants(problem, hardware)) {
    if (auto plan = make_plan(problem, variant, hardware)) {
      const auto estimate = problem.groups > 0 ? estimate_grouped_seconds : estimate_seconds;
      plan->estimated_seconds = estimate(problem, *plan, hardware);
      plans.push_back(*plan);
    }
  }
  std::ranges::stable_sort(plans, {}, &Plan::estimated_seconds);
  return plans;
}

}  // namespace matdyno::cuda::hopper
