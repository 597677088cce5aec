#pragma once

#include <memory>

#include "backends/cuda/gemm/deep/plan.hpp"
#include "backends/cuda/gemm/small/plan.hpp"
#include "backends/cuda/gemm/standby.hpp"
#include "backends/cuda/gemm/vectors/plan.hpp"

// For the current device. The operands need only the alignment of their elements.
namespace matdyno::cuda {

std::unique_ptr<StandbyGemm> make_gemm(const GemmProblem& problem, const small::Plan& plan);
std::unique_ptr<StandbyGemm> make_gemm(const GemmProblem& problem, const vectors::Plan& plan);
std::unique_ptr<StandbyGemm> make_gemm(const GemmProblem& problem, const deep::Plan& plan);

}  // namespace matdyno::cuda
