#include "backends/cuda/gemm/hopper/tuning.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "backends/cuda/gemm/hopper/layer/plan.hpp"

namespace matdyno::cuda::hopper {
namespace {

/// An operand is a stream when it is large and few clusters read each part of it. Returns the bytes
/// that one stage of every block then has on their way from memory.
double mark_stream(Operand& operand, const Operand& other, int readers, std::int64_t stage_lines,
                   const Hardware& hardware) {
  const auto share_of_l2 = [&](const Operand& each) {
    return each.loaded().bytes() / hardware.l2_bytes;
  };
  if (readers > 2 || share_of_l2(operand) < 0.25) return 0;
  operand.read_once = readers == 1;
  // Evicting it first pays only if it would push out something of some size that is needed again.
  const bool both_are_batches = operand.given.layers > 1 && other.given.layers > 1;
  operand.streamed = share_of_l2(other) > 0.02 && !both_are_batches;
  return static_cast<double>(stage_lines) * line_bytes / readers;
}

/// More loads in flight than cover the memory's latency only starve some SMs, which then end late.
int count_stages(const GemmProblem& problem, const Plan& plan, double stream_bytes, int bunch,
                 const Hardware& hardware) {
  constexpr double loaded_latency_s = 2.6e-6;
  constexpr double merging_ring_bytes = 160 << 10;
  const double fewest = std::max(4 + bunch, stages_to_join(plan));
  const Variant& variant = plan.variant;
  int most = variant.tile.stages(variant.lean);
  while (room_of(problem, plan, most).end > (variant.lean ? lean_shared_bytes : max_shared_bytes))
    --most;
  if (stream_bytes == 0) {
    // In a shorter ring, SMs stay in step, so that more of their requests to L2 merge.
    const bool merges = variant.cluster_size() <= 2 &&
                        2.0 * plan.operand_bytes() < hardware.l2_bytes &&
                        !is_bound_by_memory(problem, hardware) && !variant.tile.is_wide();
    const double enough = std::max(fewest, std::floor(merging_ring_bytes / plan.stage_bytes()));
    return merges ? std::min(most, static_cast<int>(enough)) : most;
  }
  const double enough = std::ceil(loaded_latency_s * hardware.memory_bytes_per_s / stream_bytes);
  return static_cast<int>(std::min<double>(most, std::max(fewest, enough)));
}

/// Whether nearly all that a block loads is a stream.
bool only_streams(const GemmProblem& p) {
  return std::min(p.m / std::max<std::int64_t>(p.groups, 1), p.n) <= 64;
}

/// Memory would otherwise idle between two launches, and longer while sums cross SMs.
void plan_prefetch(Plan& plan, const GemmProblem& problem, double stream_bytes,
                   const Hardware& hardware) {
  const Variant& variant = plan.variant;
  // A block that finds room beside the previous kernel's would ask far too early.
  if (variant.lean) return;
  const bool sums_cross = variant.shared_tail || variant.splits > 1;
  const double bytes =
      std::min((sums_cross ? 4e-6 : 2.7e-6) * hardware.memory_bytes_per_s, 0.3 * hardware.l2_bytes);
  for (Operand* operand : {&plan.row_operand, &plan.col_operand}) {
    // Neighbours share the cache lines of such panels, and would lose those that came early.
    const Matrix& matrix = operand->loaded();
    const bool shares_lines =
        !matrix.k_major && matrix.line_stride * matrix.element_bytes % line_bytes != 0;
    if (!operand->read_once || shares_lines) continue;
    operand->streamed |= sums_cross;
    // Memory would idle while a whole ring of hits is multiplied.
    operand->prefetch_spacing = plan.schedule.split_depth <= 8 ? 2 : only_streams(problem) ? 3 : 4;
    operand->prefetch_depth = static_cast<int>(std::lround(bytes / stream_bytes));
  }
}

/// Spreads a tile's chunks over the next tile's depth.
int pace_of(const Plan& plan, const GemmProblem& problem) {
  // A layer's steps take longer, and should end well before the tile does.
  const int slowest_pace = plan.is_layer ? 2 : 4;
  const Tile tile = plan.variant.tile;
  const auto chunks =
      static_cast<int>(ceil_div(tile.cols, tile.chunk_cols(size_of(problem.output))));
  const int steps = problem.beta == 0 ? chunks : (2 * chunks) + 1;
  return std::clamp(plan.schedule.split_depth / steps, 1, slowest_pace);
}

bool has_next_tile(const Schedule& schedule) {
  return schedule.whole_tiles + schedule.shared_tiles > schedule.workers;
}

int lag_of(const Plan& plan, const GemmProblem& problem) {
  const Tile tile = plan.variant.tile;
  const Schedule& schedule = plan.schedule;
  if (tile.is_wide()) return !has_next_tile(schedule) ? 0 : tile.form == Form::fma ? 1 : 3;
  if (tile.cols < 128 || plan.variant.parts > 1) return 0;
  // It leaves the loads little of the ring, which tells where many bytes go to and from memory.
  const bool is_busy =
      schedule.split_depth < 16 || size_of(problem.output) == 4 || problem.groups > 0;
  return has_next_tile(schedule) && is_busy && problem.activation == Activation::none ? 0 : 3;
}

Rallies plan_rallies(const Plan& plan, const Hardware& hardware) {
  constexpr int blocks_between = 512;
  constexpr int least_rallies = 6;
  const Schedule& schedule = plan.schedule;
  if (!can_rally(plan.variant.tile, plan.is_layer) || plan.operand_bytes() < hardware.l2_bytes)
    return {};
  const auto waves_between = static_cast<unsigned>(ceil_div(blocks_between, schedule.split_depth));
  const int bits = std::countr_zero(std::bit_ceil(waves_between));
  const int count = std::max((schedule.whole_tiles / schedule.workers) - 1, 0) >> bits;
  return count < least_rallies ? Rallies{} : Rallies{count, bits};
}

}  // namespace

int stages_to_join(const Plan& plan) {
  const Tile tile = plan.variant.tile;
  if (plan.variant.parts == 1) return 0;
  const int warp_bytes = tile.rows * tile.cols / tile.consumer_warps() * bytes_of_sum(plan.math);
  return static_cast<int>(ceil_div(round_up(tile.consumer_warps(), plan.variant.parts) * warp_bytes,
                                   tile.stage_bytes()));
}

void tune(Plan& plan, const GemmProblem& problem, const Hardware& hardware) {
  const Variant& variant = plan.variant;
  const Schedule& schedule = plan.schedule;
  const std::int64_t workers = std::int64_t{schedule.workers} * variant.parts;
  const auto row_tiles = static_cast<int>(
      problem.groups == 0
          ? schedule.rows()
          : ceil_div(2 * problem.m, problem.groups * variant.rows() * variant.cluster_rows));
  const double stream_bytes =
      mark_stream(plan.row_operand, plan.col_operand, schedule.cols,
                  workers * variant.cluster_rows * variant.rows(), hardware) +
      mark_stream(plan.col_operand, plan.row_operand, row_tiles,
                  workers * variant.cluster_cols * variant.tile.cols, hardware);
  const int bunch = stream_bytes > 0 && only_streams(problem) && !variant.tile.is_wide() ? 2 : 1;
  int stages = count_stages(problem, plan, stream_bytes, bunch, hardware);
  // Warpgroups lag only in tiles as deep as the ring, and the wide types' stores need that.
  if (variant.tile.is_wide() && schedule.k_blocks >= 4 && variant.parts == 1)
    stages = std::min(stages, schedule.k_blocks);
  const int kept_bunch = stages >= 5 ? bunch : 1;
  const double output_bytes =
      static_cast<double>(problem.m) * problem.n * problem.batch * size_of(problem.output);
  plan.tuning = {.stages = stages,
                 .stage_bytes = plan.stage_bytes(),
                 .lag = std::min(lag_of(plan, problem), stages - kept_bunch),
                 .pace = pace_of(plan, problem),
                 .bunch = kept_bunch,
                 .eager = variant.tile.rows * variant.tile.cols <= 128 * 128,
                 .streamed_output = variant.splits == 1 && 2 * output_bytes > hardware.l2_bytes};
  plan.shared_bytes = room_of(problem, plan, stages).end;
  // Two blocks that fit on one SM may both land there, which halves their pace.
  if ((stream_bytes > 0 || has_next_tile(schedule)) && !variant.lean)
    plan.shared_bytes = std::max(plan.shared_bytes, lean_shared_bytes + barrier_bytes);
  // Which B comes first, and how many waves follow, is known only on the device.
  if (problem.groups > 0) return;
  plan.rallies = plan_rallies(plan, hardware);
  plan_prefetch(plan, problem, stream_bytes, hardware);
  // A short launch would spend much of its time waiting for its first k-blocks.
  if (stream_bytes == 0 && 4.0 * plan.operand_bytes() < hardware.l2_bytes &&
      is_bound_by_memory(problem, hardware))
    plan.row_operand.prefetch_depth = plan.col_operand.prefetch_depth = 2;
}

}  // namespace matdyno::cuda::hopper
