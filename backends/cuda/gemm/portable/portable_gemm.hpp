#pragma once

#include <memory>

#include "backends/cuda/gemm/portable/choice.hpp"
#include "backends/cuda/gemm/standby.hpp"

namespace matdyno::cuda {

portable::Gpu current_gpu();

/// For the current device. Its operands need only the alignment of their elements.
std::unique_ptr<StandbyGemm> make_gemm(const GemmProblem& problem, const portable::Choice& choice);

/// The fastest of those that need no workspace.
std::unique_ptr<StandbyGemm> plan_fallback_gemm(const GemmProblem& problem);

}  // namespace matdyno::cuda
