#pragma once

#include <cstdint>

#include "backends/cuda/gemm/hopper/layer/group_order.hpp"
#include "backends/cuda/gemm/hopper/layer/tile.hpp"
#include "backends/cuda/gemm/hopper/plan.hpp"

// What planning must know of layers.
namespace matdyno::cuda::hopper {

/// Whether a layer's kernel exists for the variant, and has all that the problem asks for.
bool can_solve_layer(const GemmProblem& problem, Math math, const Variant& variant);

/// Whether the plain kernels can do all that the problem asks for.
constexpr bool suits_plain_kernels(GemmProblem problem) {
  if (is_fp8(problem.input) && problem.scaling != Scaling::block) problem.scaling = Scaling::none;
  return is_plain(problem);
}

constexpr bool is_smooth(Activation activation) {
  return activation == Activation::gelu || activation == Activation::silu;
}

/// Only output that goes out in whole vectors meets C before the activation.
constexpr bool needs_aligned_output(const GemmProblem& problem) {
  return problem.beta != 0 && problem.activation != Activation::none;
}

/// The shared memory of a block, which for a plain kernel has only an `end`.
LayerRoom room_of(const GemmProblem& problem, const Plan& plan, int stages);

/// The tiles down a grouped product, each of `tile_rows`, however its rows are dealt.
std::int64_t most_group_row_tiles(const GemmProblem& problem, int tile_rows);

GroupCut cut_groups(const GemmProblem& problem, const Plan& plan);

/// What the workspace must hold, however the rows are dealt.
struct GroupRoom {
  std::int64_t pieces = 0;
  std::int64_t list_bytes = 0;
};

GroupRoom room_for_groups(const GemmProblem& problem, const Plan& plan);

/// For `Plan::skips_idle_rows`.
bool should_skip_idle_rows(const GemmProblem& problem, const Plan& plan, const Hardware& hardware);

/// How long a grouped product should take, if its groups hold from a third to five thirds of their
/// mean.
double estimate_grouped_seconds(const GemmProblem& problem, const Plan& plan,
                                const Hardware& hardware);

}  // namespace matdyno::cuda::hopper
