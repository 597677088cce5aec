#pragma once

#include <cstdint>
#include <optional>

#include "matdyno/gemm_problem.hpp"
#include "ops/gemm/problem/layer_operands.hpp"

namespace matdyno::gpu {

/// The part of D that one block computes, and the depth of k that it takes at a time.
struct Tile {
  int m = 0, n = 0, k = 0;
};

/// A or B, as `rows` rows of k elements whichever way it lies in memory.
struct TiledOperand {
  const void* data = nullptr;
  std::int64_t stride = 0;
  int rows = 0, ld = 0;
  bool k_major = true;
  bool aligned = false;  ///< Every line in memory starts on a multiple of 16 bytes.
};

/// What a layer does to finished sums. SwiGLU takes two launches: the first leaves the activated
/// gates in D, and the second multiplies them by the other half of the columns.
struct TiledLayer {
  bool exists = false;
  bool times_d = false;
  Activation activation = Activation::none;
  Scales of_a, of_b;  ///< Unless they go by block.
  const void* bias = nullptr;
  int n = 0;             ///< Of B.
  int first_column = 0;  ///< Likewise.
};

constexpr TiledLayer layer_of(const GemmProblem& p, const GemmOperands& operands) {
  const bool by_block = p.scaling == Scaling::block;
  return {.exists = p.scaling != Scaling::none || p.bias || p.activation != Activation::none,
          .activation = p.activation,
          .of_a = by_block ? Scales{} : scales_of_a(p, operands),
          .of_b = by_block ? Scales{} : scales_of_b(p, operands),
          .bias = p.bias ? operands.bias : nullptr,
          .n = static_cast<int>(p.n)};
}

/// Where sums go, and what is done to them on the way.
struct TiledOutput {
  const void* c = nullptr;
  void* d = nullptr;
  std::int64_t ldc = 0, ldd = 0, stride_c = 0, stride_d = 0;
  int m = 0, n = 0;
  double alpha = 1, beta = 0;
  Type type = Type::fp32;
  bool aligned = false;  ///< Four elements of a row of C or D can move as one.
  TiledLayer layer = {};
};

/// Lets an earlier kernel of the stream decide whether a launch does anything.
struct Condition {
  const std::uint32_t* word = nullptr;  ///< On the device. Zero there calls the launch off.
  bool starts_early = false;  ///< While that kernel still runs. Needs code for sm_90 or later.
};

/// The one argument of every tiled GEMM kernel. Alignment and the output type are data
/// rather than template parameters, which keeps the number of compiled kernels small. The grid is
/// tiles × splits of k × batch.
struct TiledArgs {
  TiledOperand a, b;
  TiledOutput out;  ///< With several splits, one matrix of partial sums for each.
  int k = 0, k_per_split = 0;
  int tiles_m = 0, tiles_n = 0;
  int first_batch = 0;  ///< A batch may be longer than one grid.
  Type input = Type::fp32;
  Condition condition{};
  /// With groups, `tiles_m` is the most that they can need.
  const std::int32_t* group_rows = nullptr;
  int groups = 0;
  Scales block_scales_of_a = {}, block_scales_of_b = {};
  int first_column = 0;  ///< Of B, for its block scales.
};

/// A compiled kernel, with what its launch and the cost model need.
struct TiledKernel {
  void (*entry)(TiledArgs) = nullptr;
  Tile tile;
  int threads = 0;
  int dynamic_shared_bytes = 0;
  int resident = 1;  ///< The blocks that one unit's registers hold.
  /// Set if the kernel is fast only on aligned operands, and only in this layout.
  std::optional<Layout> layout;
  const char* family = "";
  double efficiency = 1;  ///< The share of its instruction's peak that the main loop reaches.
};

}  // namespace matdyno::gpu
