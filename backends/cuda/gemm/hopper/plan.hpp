#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backends/cuda/gemm/hopper/schedule.hpp"
#include "backends/cuda/gemm/hopper/tile.hpp"
#include "backends/cuda/gemm/matrix.hpp"
#include "matdyno/gemm_problem.hpp"

// From a problem and a variant to everything that a launch needs but the pointers. No CUDA here.
namespace matdyno::cuda::hopper {

struct Hardware {
  int sms = 0;
  // The clusters of each size that can run at once. They cannot span GPCs, so some SMs stay idle.
  int pairs = 0, triples = 0, quads = 0, sextets = 0, octets = 0;
  double l2_bytes = 0;
  double memory_bytes_per_s = 0;

  [[nodiscard]] int clusters(int size) const;
};

struct Variant {
  Tile tile;
  int cluster_rows = 1, cluster_cols = 1;
  bool swapped = false;      ///< Computes the transpose, which puts a small m on the narrow side.
  int splits = 1;            ///< Splits k, and adds the parts in a second kernel.
  bool shared_tail = false;  ///< See `Schedule`.
  bool lean = false;         ///< See `Tile::can_be_lean`.
  /// Rows of the tile left unused, in whole warps, which spreads a skinny product over more SMs.
  int idle_rows = 0;
  int parts = 1;            ///< Splits k within the cluster, which adds the parts in shared memory.
  bool turns_cols = false;  ///< See `Form::turned_both`.

  [[nodiscard]] int rows() const { return tile.rows - idle_rows; }
  /// Of one part.
  [[nodiscard]] int cluster_size() const { return cluster_rows * cluster_cols; }
  [[nodiscard]] int cluster_blocks() const { return cluster_size() * parts; }
  /// Such as "wgmma-128x256-c2x1-tail".
  [[nodiscard]] std::string name() const;
};

struct Operand {
  Matrix given;
  std::optional<Matrix> repacked;
  std::size_t offset = 0;  ///< Of the repacked copy, in the workspace.
  bool streamed = false;   ///< Should leave L2 first.
  bool read_once = false;  ///< Large, and fetched by one cluster alone.
  int prefetch_depth = 0, prefetch_spacing = 1;

  [[nodiscard]] const Matrix& loaded() const { return repacked ? *repacked : given; }
};

struct Plan {
  Variant variant;
  Math math = Math::bf16;
  bool is_layer = false;  ///< Whether it takes a kernel of layer/.
  Operand row_operand, col_operand;
  Schedule schedule;
  Tuning tuning;
  Rallies rallies;
  int shared_bytes = 0;
  /// In a layer, a warpgroup without rows passes over its tile. That puts blocks out of step, and
  /// deep tiles then no longer find each other's operands in L2.
  bool skips_idle_rows = true;
  bool needs_aligned_output = false;
  /// In a layer, scales by tensor weigh each promotion, in place of its vectors.
  bool has_tensor_factor = false;
  bool stages_transposed = false;   ///< If the output is aligned. See `Epilogue`.
  bool takes_short_way = false;     ///< Likewise. See `Params`.
  bool takes_short_kernel = false;  ///< Likewise. See `Short`.

  Matrix partials;  ///< With splits only.
  /// The workspace holds the flags, the count of a rally, the sums of helpers or splits, the list
  /// of the groups' tiles, and the repacked operands.
  std::size_t rally_offset = 0, sums_offset = 0, list_offset = 0;
  std::size_t workspace_bytes = 0;

  double estimated_seconds = 0;  ///< Set by `rank_plans`.

  [[nodiscard]] std::int64_t operand_bytes() const {
    return row_operand.given.bytes() + col_operand.given.bytes();
  }
  [[nodiscard]] int stage_bytes() const;
};

/// Deals out the tiles. Nothing if the variant splits or shares where there is nothing to gain.
std::optional<Schedule> make_schedule(const GemmProblem& problem, const Variant& variant,
                                      const Hardware& hardware);

/// For each part of each worker.
std::vector<Opening> openings_of(const Schedule& schedule, int parts);

struct Sharing {
  int most_pieces = 8;
  /// Sending a piece's sums takes about as long as multiplying this many k-blocks.
  double handover_blocks = 3.5;
  double adding_blocks = 3;  ///< Likewise for the owner, which adds one piece after another.

  /// The k-blocks by which an owner ends sooner.
  [[nodiscard]] constexpr double saved_blocks(TailCut cut) const {
    return cut.pieces * (cut.depth - adding_blocks);
  }
};

/// The best number of pieces, so deep that a helper has sent its last just as the owners come to
/// need them. There may be none.
TailCut best_tail(int shared, int helpers, int k_blocks, const Sharing& sharing);

/// False if there are no pieces to cut.
bool share_last_wave(Schedule& schedule, const Sharing& sharing);

/// Whether the problem has so little arithmetic that its operands, such as a layer's weights, will
/// not be in L2.
bool is_bound_by_memory(const GemmProblem& problem, const Hardware& hardware);

Math math_of(const GemmProblem& problem);

constexpr Type sum_type_of(Math math) {
  if (math == Math::fp64) return Type::fp64;
  return math == Math::int8 ? Type::int32 : Type::fp32;
}

constexpr int bytes_of_sum(Math math) { return size_of(sum_type_of(math)); }

/// What is left for the ring's kernel. With splits, the kernel that adds them does the rest.
GemmProblem product_of(GemmProblem problem, const Variant& variant);

/// Nothing if the variant cannot solve the problem, or would need more workspace than the size of
/// A and B plus 64 MiB.
std::optional<Plan> make_plan(const GemmProblem& whole, const Variant& variant,
                              const Hardware& hardware);

}  // namespace matdyno::cuda::hopper
