#include "backends/cuda/gemm/split/fp32/plan.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

namespace matdyno::cuda::split::fp32 {
namespace {

using hopper::Divisor;

/// Sizes, and counts of patches and planes, are ints with room to hang over an edge.
constexpr std::int64_t most_count = std::int64_t{1} << 30;
constexpr int workspace_alignment = 256;
/// As far as a cluster's tile can reach past the last row.
constexpr int overhang = 2 * tile_widths.front();

/// A patch holds whole rows if it can, and so needs no survey.
int row_threads_of(const Matrix& matrix, std::int64_t k) {
  const auto needed = static_cast<int>(std::bit_ceil<std::uint64_t>(ceil_div(k, 4 * patch_quads)));
  // Across k, it takes eight rows to fill a sector of memory.
  const int most = matrix.k_major ? patch_threads : patch_threads / 8;
  if (needed <= most) return std::max(needed, fewest_row_threads);
  return matrix.k_major ? hopper::warp_threads : fewest_row_threads;
}

std::optional<Operand> shape_of(const Matrix& matrix, std::int64_t k) {
  const std::int64_t rows = matrix.k_major ? matrix.outer : matrix.inner;
  const int row_threads = row_threads_of(matrix, k);
  const std::int64_t row_patches = ceil_div(rows, patch_threads / row_threads);
  const std::int64_t k_patches = ceil_div(k, std::int64_t{4} * patch_quads * row_threads);
  const std::int64_t layer_planes = ceil_div(k, block_depth) * SafeWay::pieces;
  if (std::max(row_patches * k_patches, layer_planes) >= most_count / matrix.layers) {
    return std::nullopt;
  }
  return Operand{.line_stride = matrix.line_stride,
                 .layer_stride = matrix.layer_stride,
                 .rows = static_cast<int>(rows),
                 .layers = static_cast<int>(matrix.layers),
                 .k_major = matrix.k_major,
                 .aligned = matrix.has_aligned_lines() && k % 4 == 0,
                 .row_threads = Divisor(row_threads),
                 .row_patches = Divisor(static_cast<int>(row_patches)),
                 .k_patches = Divisor(static_cast<int>(k_patches)),
                 .patches = static_cast<int>(row_patches * k_patches * matrix.layers),
                 .layer_planes = static_cast<int>(layer_planes),
                 .noted_rows = static_cast<int>(round_up(rows, 2))};
}

void lay_out_workspace(Plan& plan) {
  const auto reserve = [&](std::int64_t count, std::int64_t size) {
    return std::exchange(plan.workspace_bytes,
                         plan.workspace_bytes + round_up(count * size, workspace_alignment));
  };
  reserve(1, sizeof(Verdict));
  const hopper::Tile tile = plan.variant.tile;
  const std::int64_t slots = std::int64_t{plan.schedule.pieces()} * plan.variant.cluster_size();
  plan.flags_offset = reserve(slots * tile.consumer_warps(), sizeof(std::uint32_t));
  plan.sums_offset = reserve(slots * tile.rows * tile.cols, sizeof(float));
  for (OperandPlan& operand : plan.operands) {
    const Operand& shape = operand.shape;
    const std::int64_t notes = shape.note_of(shape.layers, 0);
    operand.exponents = reserve(notes + overhang, sizeof(int));
    operand.tallies = reserve(notes, sizeof(Tally));
    operand.peaks = reserve(notes, sizeof(std::uint32_t));
    operand.planes =
        reserve(std::int64_t{shape.layers} * shape.layer_planes * shape.rows, hopper::line_bytes);
  }
}

/// What all variants have in common.
std::optional<Plan> plan_passes(const GemmProblem& problem) {
  if (std::max({problem.m, problem.n, problem.k}) >= most_count) return std::nullopt;
  const auto a = shape_of(matrix_a(problem), problem.k);
  const auto b = shape_of(matrix_b(problem), problem.k);
  const std::int64_t guard_blocks = guard_blocks_down(problem.m) * guard_blocks_across(problem.n);
  if (!a || !b || guard_blocks >= most_count / problem.batch) return std::nullopt;
  Plan plan;
  plan.operands = {{{.shape = *a}, {.shape = *b}}};
  return plan;
}

/// The schedule without a shared last wave, and those with one.
std::vector<hopper::Schedule> list_schedules(GemmProblem problem, const hopper::Variant& variant,
                                             const hopper::Hardware& hardware) {
  problem.input = Type::fp16;
  const auto plain = make_schedule(problem, variant, hardware);
  if (!plain) return {};
  std::vector schedules{*plain};
  for (const int most_pieces : {1, 2, 3, 7, 15, 31, 63}) {
    if (most_pieces > longest_chain && !has_spare_sums(variant.tile.cols)) break;
    hopper::Schedule shared = *plain;
    shared.workers = hardware.clusters(variant.cluster_size());
    if (share_last_wave(shared,
                        {.most_pieces = most_pieces, .handover_blocks = 1.2, .adding_blocks = 0}) &&
        shared.pieces_per_tile > schedules.back().pieces_per_tile) {
      schedules.push_back(shared);
    }
  }
  return schedules;
}

}  // namespace

std::string Plan::name() const {
  const std::string native = variant.name();
  const int pieces = schedule.pieces_per_tile;
  return "split" + native.substr(native.find('-')) +
         (pieces > 0 ? "-tail" + std::to_string(pieces) : "");
}

std::vector<Plan> rank_plans(const GemmProblem& problem, const hopper::Hardware& hardware) {
  std::vector<Plan> plans;
  const std::optional<Plan> passes = plan_passes(problem);
  if (!passes) return plans;
  for (const int cols : tile_widths) {
    for (const auto& [down, across] : {std::pair{1, 1}, {2, 1}, {1, 2}}) {
      // A block with no output at all would only get in the way.
      if (problem.m <= std::int64_t{down - 1} * tile_rows) continue;
      if (problem.n <= std::int64_t{across - 1} * cols) continue;
      const hopper::Variant variant{{tile_rows, cols}, down, across};
      for (const hopper::Schedule& schedule : list_schedules(problem, variant, hardware)) {
        Plan& plan = plans.emplace_back(*passes);
        plan.variant = variant;
        plan.schedule = schedule;
        plan.streamed_output = 4.0 * problem.m * problem.n * problem.batch > hardware.l2_bytes / 4;
        lay_out_workspace(plan);
        plan.estimated_seconds = estimate_seconds(problem, plan, hardware);
      }
    }
  }
  std::ranges::stable_sort(plans, {}, &Plan::estimated_seconds);
  return plans;
}

}  // namespace matdyno::cuda::split::fp32
