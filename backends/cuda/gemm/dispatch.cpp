#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <variant>

#include "backends/cuda/gemm/hopper/hopper_gemm.hpp"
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

std::unique_ptr<StandbyGemm> make_native(const GemmProblem& problem, const RankedPlan& ranked) {
  const auto make = [&]<class Plan>(const Plan& plan) -> std::unique_ptr<StandbyGemm> {
    if constexpr (std::is_same_v<Plan, hopper::Plan> || std::is_same_v<Plan, hopper::GemvPlan>) {
      return std::make_unique<GemmWithFallback<Plan>>(problem, plan);
    } else {
      return make_gemm(problem, plan);
    }
  };
  return std::visit(make, ranked.plan);
}

}  // namespace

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
