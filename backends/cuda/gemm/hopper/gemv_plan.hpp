#pragma once

#include <optional>
#include <string_view>

#include "backends/cuda/gemm/hopper/plan.hpp"

// A matrix times a few vectors, which only has to be read. Many short blocks that each take whole
// rows draw more from memory than persistent ones that take a line of each. No CUDA here.
namespace matdyno::cuda::hopper {

constexpr std::string_view gemv_name = "mma-gemv";

constexpr int gemv_rows = 8;  ///< Of the matrix, for each block.
constexpr int gemv_most_warps = 16;
constexpr int gemv_warp_lines = 4;  ///< Of each row, that a warp has in flight.
constexpr int gemv_most_vectors = 4;

struct GemvPlan {
  bool swapped = false;  ///< A is the matrix, and B holds the vectors.
  Matrix matrix, vectors;
  int blocks = 0;  ///< For each entry of the batch.
  int warps = 0;
  int early_blocks = 0;  ///< They ask L2 for their rows while the kernel before is ending.
  bool beats_wgmma = false;
};

/// Nothing unless one operand has only a few lines, and both lie along k in whole aligned vectors.
std::optional<GemvPlan> plan_gemv(const GemmProblem& problem, const Hardware& hardware);

}  // namespace matdyno::cuda::hopper
