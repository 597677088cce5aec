#pragma once

#include <string>
#include <vector>

#include "backends/cuda/gemm/portable/choice.hpp"
#include "backends/cuda/gemm/small/args.hpp"

namespace matdyno::cuda::small {

struct Plan {
  int tile_m = 0, tile_n = 0;
  int matrices = 1;  ///< For each block. More than one only if a tile is a whole matrix.
  int threads = 0;
  int wave_blocks = 0;  ///< Those that the GPU holds at once.
  double cycles = 0;

  /// Such as `small-16x16-by8`.
  [[nodiscard]] std::string name() const;

  [[nodiscard]] static std::size_t workspace_bytes() { return 0; }
};

/// The blocks of `threads` threads that an SM's registers hold.
constexpr int blocks_by_registers(Type input, int threads) {
  return resident_blocks(input) * most_threads / threads;
}

/// The fastest first. None unless the problem is a plain batch, with m and n up to 512 and a k that
/// fits in shared memory.
std::vector<Plan> rank_plans(const GemmProblem& problem, const portable::Gpu& gpu);

/// Only `aligned`, `whole` and the counts of chunks depend on the pointers.
streaming::Launch<Args> launch_of(const GemmProblem& problem, const Plan& plan,
                                  const GemmOperands& operands, void* workspace = nullptr);

inline streaming::Entry<Args> kernel_of(const GemmProblem& problem, const Plan& /*plan*/) {
  return kernel_for(problem.input);
}

}  // namespace matdyno::cuda::small
