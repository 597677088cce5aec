#include "backends/cuda/gemm/hopper/gemv_plan.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace matdyno::cuda::hopper {
namespace {

constexpr std::int64_t most_batch = 65535;
constexpr std::int64_t most_extent = std::int64_t{1} << 30;

bool has_whole_vectors(const Matrix& matrix) {
  return matrix.k_major && matrix.has_aligned_lines() &&
         matrix.inner * matrix.element_bytes % vector_bytes == 0;
}

}  // namespace

std::optional<GemvPlan> plan_gemv(const GemmProblem& problem, const Hardware& hardware) {
  GemvPlan plan{
      .swapped = problem.n < problem.m, .matrix = matrix_b(problem), .vectors = matrix_a(problem)};
  if (plan.swapped) std::swap(plan.matrix, plan.vectors);
  const Math math = math_of(problem);
  // Hopper has no `mma` for fp8.
  if (!is_plain(problem) || is_wide(math) || math == Math::fp16_narrow || is_fp8(math) ||
      plan.vectors.outer > gemv_most_vectors || !has_whole_vectors(plan.matrix) ||
      !has_whole_vectors(plan.vectors) || problem.batch > most_batch ||
      std::max({plan.matrix.outer, problem.lda, problem.ldb}) > most_extent) {
    return std::nullopt;
  }
  // As many warps as make all passes over a row full ones.
  const std::int64_t lines = ceil_div(problem.k * size_of(problem.input), line_bytes);
  const std::int64_t passes = ceil_div(lines, gemv_most_warps * gemv_warp_lines);
  plan.warps = static_cast<int>(ceil_div(lines, passes * gemv_warp_lines));
  plan.blocks = static_cast<int>(ceil_div(plan.matrix.outer, gemv_rows));

  constexpr double idle_s = 0.65e-6;
  const int pass_bytes = plan.warps * gemv_warp_lines * gemv_rows * line_bytes;
  plan.early_blocks = static_cast<int>(idle_s * hardware.memory_bytes_per_s / pass_bytes);

  // Short rows make blocks that take longer to start than to run, and few long ones need a split.
  plan.beats_wgmma =
      plan.warps >= 4 && (passes <= 2 || plan.blocks * problem.batch >= hardware.sms);
  return plan;
}

}  // namespace matdyno::cuda::hopper
