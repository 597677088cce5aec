#include "backends/cuda/numerics/gemm/sum_order.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "backends/cuda/gemm/hopper/reduce.hpp"
#include "backends/cuda/gemm/portable/portable_gemm.hpp"
#include "backends/cuda/gemm/ranking.hpp"
#include "backends/gpu/numerics/tiled_order.hpp"
#include "matdyno/error.hpp"

namespace matdyno::cuda {
namespace {

/// Of k, in every type, for both `wgmma` and `mma`.
constexpr int instruction_bytes = 32;

/// The part of D that a cluster's tile covers.
SumOrder::Patch patch_of(const GemmProblem& problem, const hopper::Variant& variant, int row,
                         int col) {
  std::int64_t height = std::int64_t{variant.rows()} * variant.cluster_rows;
  std::int64_t width = std::int64_t{variant.tile.cols} * variant.cluster_cols;
  if (variant.swapped) {
    std::swap(row, col);
    std::swap(height, width);
  }
  return {.row = row * height,
          .column = col * width,
          .rows = std::min(height, problem.m - (row * height)),
          .columns = std::min(width, problem.n - (col * width))};
}

}  // namespace

SumOrder sum_order(const GemmProblem& problem, const hopper::Plan& plan) {
  if (plan.math == hopper::Math::fp64) throw Unsupported("it does not state its order");
  const hopper::Schedule& schedule = plan.schedule;
  const bool by_fma = plan.math == hopper::Math::fp32;
  const int line = hopper::line_bytes / size_of(problem.input);
  std::map<std::pair<int, int>, std::vector<SumOrder::Stretch>> by_tile;
  for (int worker = 0; worker < schedule.workers; ++worker) {
    // A worker's producers turn round after each piece of work.
    bool backward = false;
    for (int turn = worker; schedule.has_work(worker, turn);
         turn = schedule.next_turn(worker, turn), backward = !backward && !by_fma) {
      for (int part = 0; part < plan.variant.parts; ++part) {
        const hopper::Work work = schedule.work(worker, turn, part);
        if (work.batch > 0) continue;
        const std::int64_t first = std::int64_t{work.k_begin} * line;
        by_tile[{work.row, work.col}].push_back(
            {first, std::min(std::int64_t{work.k_count} * line, problem.k - first), backward});
      }
    }
  }
  SumOrder order{.unit = by_fma ? SumOrder::plain_fma : "wgmma",
                 .depth = by_fma ? 1 : instruction_bytes / size_of(problem.input),
                 .line = line_in_order(line),
                 .promote = is_promoted(plan.math) ? line : 0,
                 .teams = hopper::reducing_teams(plan.variant.splits)};
  for (auto& [tile, stretches] : by_tile) {
    // Splits, parts, and an owner and its helpers, are numbered along k.
    std::ranges::sort(stretches, {}, &SumOrder::Stretch::first);
    order.patches.push_back(patch_of(problem, plan.variant, tile.first, tile.second));
    order.patches.back().stretches = std::move(stretches);
  }
  return order;
}

SumOrder sum_order(const GemmProblem& problem, const portable::Choice& choice,
                   const portable::Gpu& gpu) {
  SumOrder order = gpu::tiled_order(problem, choice);
  const std::string_view family = choice.kernel.family;
  if (family == SumOrder::plain_fma) return order;
  if (!family.starts_with("mma-")) throw Unsupported("it does not state its order");
  order.unit = "mma";
  // Turing's code has only m16n8k8.
  order.depth = gpu.code_arch < 80 ? 8 : instruction_bytes / size_of(problem.input);
  order.promote = is_fp8(problem.input) ? order.depth : 0;
  return order;
}

SumOrder sum_order_of_variant(const GemmProblem& problem, const std::string& variant) {
  if (variant == hopper::gemv_name) throw Unsupported("it sums across lanes and warps in a tree");
  const RankedPlan found = find_variant(problem, variant);
  if (const auto* plan = std::get_if<hopper::Plan>(&found.plan)) return sum_order(problem, *plan);
  if (const auto* choice = std::get_if<portable::Choice>(&found.plan))
    return sum_order(problem, *choice, current_gpu());
  throw Unsupported("it does not state its order");
}

}  // namespace matdyno::cuda
