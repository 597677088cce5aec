#include "backends/cuda/gemm/ranking.hpp"

#include <algorithm>
#include <ranges>

#include "backends/cuda/gemm/hopper/cost_model.hpp"
#include "backends/cuda/gemm/layer_pass.hpp"

namespace matdyno::cuda {
namespace {

constexpr std::size_t listed_streaming_plans = 5;

// The portable kernels' model is rough, and errs most where they lose to the others.
constexpr double large_wide_handicap = 1.08;  ///< Where their small tiles bring them nothing.
constexpr double narrow_handicap = 1.33;
constexpr double byte_handicap = 1.9;
constexpr double layer_handicap = 10;
constexpr std::int64_t large_side = 1024;

double handicap_of(const GemmProblem& problem) {
  if (!hopper::is_wide(hopper::math_of(problem))) {
    if (!is_plain(problem)) return layer_handicap;
    return size_of(problem.input) == 1 ? byte_handicap : narrow_handicap;
  }
  return std::min(problem.m, problem.n) < large_side ? 1 : large_wide_handicap;
}

double pass_seconds(const GemmProblem& p, const gpu::Chip& chip) {
  const double bytes = 2.0 * p.batch * p.m * p.n * size_of(p.output);
  return gpu::streaming_cycles(bytes, chip) / portable::hopper_cycles_per_s;
}

void add_hopper_plans(std::vector<RankedPlan>& ranked, const GemmProblem& problem,
                      const hopper::Hardware& hardware, std::size_t most) {
  const std::vector<hopper::Plan> plans = hopper::rank_plans(problem, hardware);
  for (const hopper::Plan& plan : plans | std::views::take(std::min(most, plans.size())))
    ranked.push_back({plan.variant.name(), plan.estimated_seconds, plan});
  if (const auto gemv = hopper::plan_gemv(problem, hardware)) {
    // It has a rule in place of a model.
    const double usual_s = plans.empty() ? 0 : plans.front().estimated_seconds;
    ranked.push_back(
        {std::string(hopper::gemv_name), usual_s * (gemv->beats_wgmma ? 0.95 : 1.05), *gemv});
  }
}

}  // namespace

std::vector<RankedPlan> rank_variants(const GemmProblem& problem, const portable::Gpu& gpu,
                                      const std::optional<hopper::Hardware>& hardware,
                                      std::size_t hopper_plans) {
  std::vector<RankedPlan> ranked;
  if (hardware) add_hopper_plans(ranked, problem, *hardware, hopper_plans);
  for (const portable::Choice& choice : rank_choices(problem, gpu)) {
    const double cycles = deep::corrected_cycles(problem, choice, gpu.chip) * handicap_of(problem);
    ranked.push_back({choice.name(), cycles / portable::hopper_cycles_per_s, choice});
  }
  const auto add = [&](const auto& plans) {
    for (const auto& plan : plans | std::views::take(listed_streaming_plans))
      ranked.push_back({plan.name(), plan.cycles / portable::hopper_cycles_per_s, plan});
  };
  add(small::rank_plans(problem, gpu));
  add(vectors::rank_plans(problem, gpu));
  add(deep::rank_plans(problem, gpu));
  if (can_end_in_pass(problem)) {
    for (RankedPlan& plain : rank_variants(before_pass(problem), gpu, hardware, hopper_plans)) {
      plain.name += pass_suffix;
      plain.seconds += pass_seconds(problem, gpu.chip);
      plain.ends_in_pass = true;
      ranked.push_back(std::move(plain));
    }
  }
  std::ranges::stable_sort(ranked, {}, &RankedPlan::seconds);
  return ranked;
}

}  // namespace matdyno::cuda
