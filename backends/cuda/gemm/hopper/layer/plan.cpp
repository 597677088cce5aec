#include "backends/cuda/gemm/hopper/layer/plan.hpp"

#include <algorithm>
#include <utility>

#include "backends/cuda/gemm/hopper/layer/tile.hpp"

namespace matdyno::cuda::hopper {
namespace {

/// Groups are partly bound by memory, whose bandwidth idle SMs leave to the others. So sharing
/// their last wave pays only where it saves much.
constexpr Sharing group_sharing{.most_pieces = 4};
constexpr int least_saved_blocks = 12;
constexpr int least_shared_blocks = 48;

bool has_aligned_output(const GemmProblem& p) {
  const auto whole_vectors = [&](std::int64_t elements) {
    return elements * size_of(p.output) % vector_bytes == 0;
  };
  return whole_vectors(p.n) && whole_vectors(p.ldc) && whole_vectors(p.ldd) &&
         (p.batch == 1 || (whole_vectors(p.stride_c) && whole_vectors(p.stride_d)));
}

bool can_group(const GemmProblem& problem, const Variant& variant) {
  if (variant.shared_tail &&
      problem.k * size_of(problem.input) < std::int64_t{least_shared_blocks} * line_bytes)
    return false;
  return is_common_layer_tile(variant.tile) && !variant.swapped && variant.parts == 1 &&
         variant.idle_rows == 0 && variant.cluster_rows <= (variant.tile.rows == 64 ? 1 : 2);
}

}  // namespace

bool can_solve_layer(const GemmProblem& problem, Math math, const Variant& variant) {
  const Tile tile = variant.tile;
  if (!is_built_for_layers(math, tile) || is_integer(problem.output) ||
      (variant.lean && !layer_can_be_lean(tile)) ||
      (variant.swapped && !layer_can_swap(math, tile))) {
    return false;
  }
  // Transposed chunks would also come from the unused rows.
  if (variant.swapped && !is_narrow(tile) && variant.idle_rows > 0) return false;
  if (needs_aligned_output(problem) && (variant.swapped || !has_aligned_output(problem)))
    return false;
  if (problem.activation == Activation::swiglu) {
    const bool splits_a_run =
        problem.scaling == Scaling::block && problem.n / 2 % scale_run(tile) != 0;
    if (!can_gate(tile) || variant.swapped || splits_a_run) return false;
  }
  return problem.groups == 0 || can_group(problem, variant);
}

LayerRoom room_of(const GemmProblem& p, const Plan& plan, int stages) {
  const Tile tile = plan.variant.tile;
  if (!plan.is_layer)
    return {.end =
                tile.shared_bytes(stages) + (stages * (plan.stage_bytes() - tile.stage_bytes()))};
  LayerRoom room{.end = layer_stages_offset(plan.math, tile) + (stages * tile.stage_bytes())};
  const auto reserve = [&](int bytes) { return std::exchange(room.end, room.end + bytes); };
  if (p.scaling == Scaling::block)
    room.block_scales = reserve(stages * LayerRoom::stage_scale_bytes(tile));
  if (p.bias || p.alpha != 1 || p.scaling == Scaling::row ||
      (p.scaling == Scaling::tensor && !plan.has_tensor_factor)) {
    room.col_vectors = reserve((8 * static_cast<int>(round_up(tile.cols, warp_threads))) +
                               (plan.variant.swapped ? 4 * tile.rows : 0));
  }
  return room;
}

std::int64_t most_group_row_tiles(const GemmProblem& problem, int tile_rows) {
  const std::int64_t started = std::min(problem.groups, problem.m);
  return started + ((problem.m - started) / tile_rows);
}

GroupCut cut_groups(const GemmProblem& problem, const Plan& plan) {
  const Schedule& schedule = plan.schedule;
  const int tile_rows = plan.variant.tile.rows * plan.variant.cluster_rows;
  GroupCut cut{.groups = static_cast<int>(problem.groups),
               .m = static_cast<int>(problem.m),
               .tile_rows = tile_rows,
               .light_rows = plan.skips_idle_rows ? tile_rows / 2 : 0,
               .cols = schedule.cols,
               .band_rows = schedule.band_rows.value(),
               .workers = schedule.workers,
               .k_blocks = schedule.k_blocks,
               .tails = {}};
  for (int shared = 1; plan.variant.shared_tail && shared < schedule.workers; ++shared) {
    const TailCut tail =
        best_tail(shared, schedule.workers - shared, schedule.k_blocks, group_sharing);
    if (group_sharing.saved_blocks(tail) >= least_saved_blocks) cut.tails.at(shared) = tail;
  }
  return cut;
}

GroupRoom room_for_groups(const GemmProblem& problem, const Plan& plan) {
  const GroupCut cut = cut_groups(problem, plan);
  std::int64_t most_pieces = 0;
  std::int64_t most_waves = 0;
  for (int shared = 1; shared < cut.workers; ++shared) {
    const std::int64_t pieces = std::int64_t{shared} * cut.tails.at(shared).pieces;
    most_pieces = std::max(most_pieces, pieces);
    most_waves = std::max(most_waves, ceil_div(pieces, cut.workers - shared));
  }
  const auto turns =
      static_cast<std::size_t>(plan.schedule.whole_tiles + (most_waves * cut.workers));
  return {most_pieces,
          static_cast<std::int64_t>(sizeof(GroupHeader) + (turns * sizeof(GroupWork)))};
}

bool should_skip_idle_rows(const GemmProblem& problem, const Plan& plan, const Hardware& hardware) {
  // A lone promoted warpgroup is hardly faster than two, and multicasts keep a pair in step.
  if (problem.groups == 0 || is_promoted(plan.math) || plan.variant.cluster_rows > 1) return true;
  const double row_tiles = 1.0 * problem.m / problem.groups / plan.variant.tile.rows;
  // Few groups then have a second tile, with which to share B.
  if (row_tiles < 0.6) return true;
  // To load B again costs most where many tiles are light, and memory is as slow as an H100's.
  const bool must_stay_close = row_tiles < 2.3 && hardware.memory_bytes_per_s / hardware.sms < 30e9;
  return plan.schedule.k_blocks < (must_stay_close ? 16 : 48);
}

}  // namespace matdyno::cuda::hopper
