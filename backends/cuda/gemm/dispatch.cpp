#include <algorithm>
#include <cstddef>
#include <utility>

#include "backends/cuda/gemm/hopper/cost_model.hpp"
#include "backends/cuda/gemm/hopper/hopper_gemm.hpp"
#include "backends/cuda/gemm/portable/portable_gemm.hpp"
#include "matdyno/cuda_gemm.hpp"
#include "matdyno/error.hpp"

namespace matdyno::cuda {
namespace {

/// The family has hundreds of plans for a problem. Those further down are not worth timing.
constexpr std::size_t listed_hopper_plans = 12;

std::vector<hopper::Plan> hopper_plans(const GemmProblem& problem) {
  const auto hardware = hopper::current_hardware();
  return hardware ? hopper::rank_plans(problem, *hardware) : std::vector<hopper::Plan>{};
}

/// A plan is made before the pointers are known. Should A or B turn out to lie where TMA cannot
/// read it, a portable kernel steps in.
class GemmWithFallback final : public Gemm {
 public:
  GemmWithFallback(const GemmProblem& problem, const hopper::Plan& plan)
      : plan_(plan),
        usual_(hopper::make_gemm(problem, plan)),
        fallback_(plan_fallback_gemm(problem)) {}

  [[nodiscard]] std::string variant() const override { return usual_->variant(); }

  [[nodiscard]] std::size_t workspace_bytes() const override { return usual_->workspace_bytes(); }

  void launch(const GemmOperands& operands, void* workspace, cudaStream_t stream) const override {
    (hopper::accepts(plan_, operands) ? usual_ : fallback_)->launch(operands, workspace, stream);
  }

 private:
  hopper::Plan plan_;
  std::unique_ptr<Gemm> usual_;
  std::unique_ptr<Gemm> fallback_;
};

}  // namespace

std::vector<std::string> gemm_variants(const GemmProblem& problem) {
  validate(problem);
  std::vector<std::string> names;
  for (const hopper::Plan& plan : hopper_plans(problem)) {
    if (names.size() < listed_hopper_plans) names.push_back(plan.variant.name());
  }
  for (std::string& name : portable_gemm_variants(problem)) names.push_back(std::move(name));
  return names;
}

std::unique_ptr<Gemm> plan_gemm(const GemmProblem& problem, std::string_view variant) {
  validate(problem);
  for (const hopper::Plan& plan : hopper_plans(problem)) {
    if (variant.empty() || plan.variant.name() == variant) {
      return std::make_unique<GemmWithFallback>(problem, plan);
    }
  }
  return plan_portable_gemm(problem, variant);
}

}  // namespace matdyno::cuda
