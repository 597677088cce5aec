#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "matdyno/cuda_gemm.hpp"

namespace matdyno::cuda {

/// The `mma` and plain-FMA kernels for a valid `problem` on the current device, fastest first.
/// There is always one.
std::vector<std::string> portable_gemm_variants(const GemmProblem& problem);

/// Plans one of `portable_gemm_variants(problem)`, or the first if `variant` is empty. Its
/// operands need only the alignment of their elements.
std::unique_ptr<Gemm> plan_portable_gemm(const GemmProblem& problem, std::string_view variant);

/// The fastest variant that needs no workspace.
std::unique_ptr<Gemm> plan_fallback_gemm(const GemmProblem& problem);

}  // namespace matdyno::cuda
