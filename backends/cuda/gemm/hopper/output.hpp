#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include "matdyno/gemm_problem.hpp"

namespace matdyno::cuda::hopper {

/// Distances in elements.
struct Strides {
  std::int64_t row = 0, col = 1, layer = 0;

  [[nodiscard]] constexpr std::int64_t at(std::int64_t l, std::int64_t r, std::int64_t c) const {
    return (l * layer) + (r * row) + (c * col);
  }
};

/// d = alpha·sums + beta·c, in the orientation of the kernel that stores it.
struct Output {
  void* d = nullptr;
  const void* c = nullptr;  ///< Null when beta is zero.
  Strides d_strides, c_strides;
  int rows = 0, cols = 0;
  Type type = Type::fp32;
  std::uint64_t alpha = 0, beta = 0;  ///< The bits of values of the sums' type.

  /// For kernels, where `size_of` would read a table in global memory.
  [[nodiscard]] constexpr int element_bytes() const {
    if (type == Type::fp64) return 8;
    return type == Type::fp32 || type == Type::int32 ? 4 : 2;
  }
};

inline std::uint64_t scale_bits(double scale, Type output) {
  if (output == Type::fp64) return std::bit_cast<std::uint64_t>(scale);
  if (output == Type::int32) return static_cast<std::uint32_t>(static_cast<std::int64_t>(scale));
  return std::bit_cast<std::uint32_t>(static_cast<float>(scale));
}

inline Output output_of(const GemmProblem& problem, const GemmOperands& operands) {
  return {.d = operands.d,
          .c = problem.beta == 0 ? nullptr : operands.c,
          .d_strides = {.row = problem.ldd, .layer = problem.stride_d},
          .c_strides = {.row = problem.ldc, .layer = problem.stride_c},
          .rows = static_cast<int>(problem.m),
          .cols = static_cast<int>(output_columns(problem)),
          .type = problem.output,
          .alpha = scale_bits(problem.alpha, problem.output),
          .beta = scale_bits(problem.beta, problem.output)};
}

constexpr Output transposed(Output output) {
  std::swap(output.rows, output.cols);
  std::swap(output.d_strides.row, output.d_strides.col);
  std::swap(output.c_strides.row, output.c_strides.col);
  return output;
}

}  // namespace matdyno::cuda::hopper
