#include "backends/cuda/gemm/portable/repacking.hpp"

#include <algorithm>

namespace matdyno::cuda::portable {
namespace {

// Twice this and the partial sums stay under the 64 MiB that are allowed beyond the operands.
constexpr std::int64_t max_growth_bytes = 15 << 20;

std::int64_t room_for(const std::optional<Matrix>& copy) {
  return copy ? round_up(copy->packed_bytes(), 256) : 0;
}

/// At most; the matrices of a batch may overlap.
double distinct_elements(const Matrix& matrix) {
  const double span =
      1.0 * (matrix.layers - 1) * matrix.layer_stride + 1.0 * matrix.outer * matrix.line_stride;
  return std::min(span, 1.0 * matrix.inner * matrix.outer * matrix.layers);
}

std::optional<Matrix> copy_of(const Matrix& matrix, bool k_major) {
  // Doubles are copied asynchronously even one by one, so repacking them would gain little.
  if (copies_fast(matrix, k_major) || matrix.element_bytes == 8) return std::nullopt;
  const Matrix copy = matrix.packed(k_major);
  const double growth = 1.0 * copy.layer_stride * copy.layers - distinct_elements(matrix);
  if (growth * copy.element_bytes > max_growth_bytes || copy.line_stride > INT32_MAX) {
    return std::nullopt;
  }
  return copy;
}

void describe(const Matrix& matrix, std::int64_t& ld, std::int64_t& stride) {
  ld = matrix.line_stride;
  stride = matrix.layers == 1 ? 0 : matrix.layer_stride;
}

}  // namespace

std::int64_t Repacking::offset_of_b() const { return room_for(a); }

std::int64_t Repacking::bytes() const { return room_for(a) + room_for(b); }

Repacking plan_repacking(const GemmProblem& problem, Layout layout) {
  Repacking plan{.a = copy_of(matrix_a(problem), a_is_k_major(layout)),
                 .b = copy_of(matrix_b(problem), b_is_k_major(layout)),
                 .problem = problem};
  const Matrix a = plan.a.value_or(matrix_a(problem));
  const Matrix b = plan.b.value_or(matrix_b(problem));
  describe(a, plan.problem.lda, plan.problem.stride_a);
  describe(b, plan.problem.ldb, plan.problem.stride_b);
  plan.problem.layout =
      a.k_major ? (b.k_major ? Layout::tn : Layout::nn) : (b.k_major ? Layout::tt : Layout::nt);
  return plan;
}

}  // namespace matdyno::cuda::portable
