#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <variant>

#include "backends/cuda/gemm/hopper/hopper_gemm.hpp"
#include "backends/cuda/gemm/layer_pass.hpp"
#include "backends/cuda/gemm/portable/portable_gemm.hpp"
#include "backends/cuda/gemm/ranking.hpp"
#include "backends/cuda/gemm/split/split_gemm.hpp"
#include "backends/cuda/gemm/standby.hpp"
#include "backends/cuda/gemm/streaming/gemm.hpp"
#include "matdyno/cuda_gemm.hpp"
#include "matdyno/error.hpp"

namespace matdyno::cuda {
namespace {

/// A plan is made before the pointers are known. Should A or B turn out not to be aligned as it
/// needs, a portable kernel steps in.
template <class Plan>
class GemmWithFallback final : public StandbyGemm {
 public:
  GemmWithFallback(const GemmProblem& problem, const Plan& plan)
      : plan_(plan),
        usual_(hopper::make_gemm(problem, plan)),
        fallback_(plan_fallback_gemm(problem)) {}

  [[nodiscard]] std::string variant() const override {
    return (fell_back_ ? fallback_ : usual_)->variant();
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return usual_->workspace_bytes(); }

  void launch_if(const std::uint32_t* wanted, const GemmOperands& operands, void* workspace,
                 cudaStream_t stream) const override {
    const bool falls_back = !hopper::accepts(plan_, operands);
    fell_back_ = falls_back;
    (falls_back ? fallback_ : usual_)->launch_if(wanted, operands, workspace, stream);
  }

 private:
  Plan plan_;
  std::unique_ptr<StandbyGemm> usual_;
  std::unique_ptr<StandbyGemm> fallback_;
  mutable std::atomic<bool> fell_back_ = false;
};

class GemmWithPass final : public StandbyGemm {
 public:
  GemmWithPass(const GemmProblem& problem, std::unique_ptr<StandbyGemm> plain)
      : problem_(problem),
        plain_(std::move(plain)),
        can_start_early_(current_gpu().starts_early()) {}

  [[nodiscard]] std::string variant() const override {
    return plain_->variant().append(pass_suffix);
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return plain_->workspace_bytes(); }

  void launch_if(const std::uint32_t* wanted, const GemmOperands& operands, void* workspace,
                 cudaStream_t stream) const override {
    plain_->launch_if(wanted, operands, workspace, stream);
    launch_pass(problem_, operands, {.word = wanted, .starts_early = can_start_early_}, stream);
  }

 private:
  GemmProblem problem_;
  std::unique_ptr<StandbyGemm> plain_;
  bool can_start_early_;
};

}  // namespace

std::unique_ptr<StandbyGemm> make_native(const GemmProblem& problem, const RankedPlan& ranked) {
  const GemmProblem own = ranked.ends_in_pass ? before_pass(problem) : problem;
  const auto make = [&]<class Plan>(const Plan& plan) -> std::unique_ptr<StandbyGemm> {
    if constexpr (std::is_same_v<Plan, hopper::Plan> || std::is_same_v<Plan, hopper::GemvPlan>) {
      return std::make_unique<GemmWithFallback<Plan>>(own, plan);
    } else {
      return make_gemm(own, plan);
    }
  };
  std::unique_ptr<StandbyGemm> gemm = std::visit(make, ranked.plan);
  if (!ranked.ends_in_pass) return gemm;
  return std::make_unique<GemmWithPass>(problem, std::move(gemm));
}

RankedPlan find_variant(const GemmProblem& problem, std::string_view name) {
  for (RankedPlan& ranked : rank_variants(problem, current_gpu(), hopper::current_hardware(),
                                          name.empty() ? 1 : SIZE_MAX)) {
    if (name.empty() || ranked.name == name) return std::move(ranked);
  }
  throw Unsupported("there is no GEMM variant named " + std::string(name) +
                    " for this problem on this device");
}

std::vector<std::string> gemm_variants(const GemmProblem& problem) {
  validate(problem);
  std::vector<std::string> names;
  for (RankedPlan& ranked : rank_variants(problem, current_gpu(), hopper::current_hardware()))
    names.push_back(std::move(ranked.name));
  return names;
}

std::unique_ptr<Gemm> plan_gemm(const GemmProblem& problem, std::string_view variant) {
  validate(problem);
  if (variant.starts_with(split_gemm)) return split::plan(problem, variant);
  return make_native(problem, find_variant(problem, variant));
}

std::unique_ptr<StandbyGemm> plan_standby_gemm(const GemmProblem& problem) {
  return make_native(problem, find_variant(problem, {}));
}

double estimate_native_seconds(const GemmProblem& problem) {
  return find_variant(problem, {}).seconds;
}

}  // namespace matdyno::cuda
