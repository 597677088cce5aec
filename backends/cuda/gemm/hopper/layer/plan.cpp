#include "backends/cuda/gemm/hopper/layer/plan.hpp"

#include <algorithm>
#include <utility>

#include "backends/cuda/gemm/hopper/layer/tile.hpp"

namespace matdyno::cuda::hopper {
namespace {

bool has_aligned_output(const GemmProblem& p) {
  const auto whole_vectors = [&](std::int64_t elements) {
    return elements * size_of(p.output) % vector_bytes == 0;
  };
  return whole_vectors(p.n) && whole_vectors(p.ldc) && whole_vectors(p.ldd) &&
         (p.batch == 1 || (whole_vectors(p.stride_c) && whole_vectors(p.stride_d)));
}

bool can_group(const Variant& variant) {
  return is_common_layer_tile(variant.tile) && !variant.swapped && !variant.shared_tail &&
         variant.parts == 1 && variant.idle_rows == 0 &&
         variant.cluster_rows <= (variant.tile.rows == 64 ? 1 : 2);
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
  return problem.groups == 0 || can_group(variant);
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

bool should_skip_idle_rows(const GemmProblem& problem, const Plan& plan) {
  constexpr int deep_blocks = 48;
  const bool share_b = problem.groups > 0 && problem.m > problem.groups * plan.variant.tile.rows *
                                                             plan.variant.cluster_rows;
  // A lone promoted warpgroup is hardly faster than two, so it stays nearly in step.
  return !share_b || is_promoted(plan.math) || plan.schedule.k_blocks < deep_blocks;
}

}  // namespace matdyno::cuda::hopper
