#pragma once

#include <cstdint>
#include <optional>

#include "backends/cuda/gemm/matrix.hpp"

namespace matdyno::cuda::portable {

/// Whether a kernel that wants lines of this kind can copy `matrix` 16 bytes at a time.
constexpr bool copies_fast(const Matrix& matrix, bool k_major) {
  return matrix.has_aligned_lines() && matrix.k_major == k_major;
}

/// The copies that are made of A and B, if any, and the problem as it then looks.
struct Repacking {
  std::optional<Matrix> a, b;
  GemmProblem problem;

  /// A's copy starts the workspace, and B's follows it.
  [[nodiscard]] std::int64_t offset_of_b() const;
  [[nodiscard]] std::int64_t bytes() const;
};

/// Repacks what a kernel for `layout` would copy slowly, unless the copy would be over 15 MiB
/// larger than the operand.
Repacking plan_repacking(const GemmProblem& problem, Layout layout);

}  // namespace matdyno::cuda::portable
