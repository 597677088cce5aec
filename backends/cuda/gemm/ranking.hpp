#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "backends/cuda/gemm/deep/plan.hpp"
#include "backends/cuda/gemm/hopper/gemv_plan.hpp"
#include "backends/cuda/gemm/hopper/plan.hpp"
#include "backends/cuda/gemm/portable/choice.hpp"
#include "backends/cuda/gemm/small/plan.hpp"
#include "backends/cuda/gemm/vectors/plan.hpp"

// Sets the families of native kernels against each other. No CUDA here.
namespace matdyno::cuda {

struct RankedPlan {
  std::string name;
  double seconds = 0;  ///< By its family's cost model.
  std::variant<hopper::Plan, hopper::GemvPlan, portable::Choice, small::Plan, vectors::Plan,
               deep::Plan>
      plan;
  bool ends_in_pass = false;  ///< The plan is then that of `before_pass`.
};

/// The Hopper family has hundreds of plans for a problem. Those further down are not worth timing.
constexpr std::size_t listed_hopper_plans = 12;

/// The best few of each family that serves the problem, the fastest first. There is always one.
std::vector<RankedPlan> rank_variants(const GemmProblem& problem, const portable::Gpu& gpu,
                                      const std::optional<hopper::Hardware>& hardware,
                                      std::size_t hopper_plans = listed_hopper_plans);

/// Appended to the name of a plan that ends in a pass.
constexpr std::string_view pass_suffix = "-pass";

/// On the current device: the plan of that name, or the fastest for an empty one.
RankedPlan find_variant(const GemmProblem& problem, std::string_view name);

}  // namespace matdyno::cuda
