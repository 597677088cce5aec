#pragma once

#include <cstdint>
#include <numeric>

#include "backends/gpu/gemm/tiled_args.hpp"
#include "matdyno/gemm_problem.hpp"

// Estimates in cycles, good enough to rank ways of solving one problem on one chip.
namespace matdyno::gpu {

struct Chip {
  int units = 0;                       ///< SMs or CUs.
  int shared_bytes = 0;                ///< The most that one block may have.
  double memory_bytes_per_cycle = 15;  ///< For each unit, which varies little between chips.
};

/// Partial sums never take more than this.
constexpr std::int64_t max_partial_bytes = 32 << 20;

/// A kernel on a chip.
struct KernelCost {
  TiledKernel kernel;
  Chip chip;
  double fma_per_cycle = 0;      ///< One unit's peak with the kernel's instruction.
  double slow_copy_cycles = 0;   ///< What operands that it reads badly add to each tile of k.
  double slow_copy_latency = 0;  ///< Likewise, but other blocks can work meanwhile.

  [[nodiscard]] double cycles(const GemmProblem& problem, int splits) const;

  /// The fastest number of splits of k, none of them empty.
  [[nodiscard]] int best_splits(const GemmProblem& problem) const;
};

/// The least that a cache fetches or writes back.
constexpr int sector_bytes = 32;

/// The share of a matrix's lines that do not start on a multiple of `unit` bytes, if tiles start
/// every `step` elements along them.
constexpr double misaligned_share(std::int64_t stride, std::int64_t step, int element_bytes,
                                  int unit) {
  return 1 - (static_cast<double>(std::gcd(std::gcd(stride, step) * element_bytes, unit)) / unit);
}

/// A kernel that only reads and writes `bytes`, with its launch.
double streaming_cycles(double bytes, const Chip& chip);

}  // namespace matdyno::gpu
