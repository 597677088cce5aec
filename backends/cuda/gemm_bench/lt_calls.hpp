#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "backends/cuda/gemm_bench/layer_steps.hpp"
#include "ops/gemm/problem/pieces.hpp"

// How a layer becomes calls of cuBLASLt, which takes no groups, one set of scales for a whole
// batch, and scales only at some alignment. No CUDA is called here.
namespace matdyno::cuda::lt {

/// What the library is asked to do after its product.
enum class Fusion : std::uint8_t { all, bias, none };

struct Call {
  GemmProblem problem;
  GemmPiece piece;
  /// In the staging buffer, in words. Nothing where the operand's own serves.
  std::optional<std::int64_t> a, scale_a, scale_b;
  std::int64_t products = 0;  ///< In the buffer of products, in elements.
};

struct Calls {
  std::vector<Call> calls;
  std::vector<StagedCopy> copies;
  std::int64_t staging_words = 0;
  bool finishes = false;           ///< A kernel follows the calls.
  std::int64_t product_bytes = 0;  ///< Zero if the calls write D.
  std::vector<RowSource> rows;

  /// The streams over which calls may be spread, so that each fills the SMs that others leave idle.
  /// None is without a call: in a recording, it would tie each launch to all those before it.
  [[nodiscard]] std::size_t lanes() const { return std::clamp<std::size_t>(calls.size(), 1, 4); }
};

/// Nothing if the library cannot be asked in this way.
std::optional<Calls> plan_calls(const GemmProblem& problem, GroupRows group_rows, Fusion fusion);

}  // namespace matdyno::cuda::lt
