#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backends/cuda/gemm/portable/repacking.hpp"
#include "backends/gpu/gemm/ranking.hpp"

namespace matdyno::cuda::portable {

/// Architectures are written as in 86 for sm_86.
struct Gpu {
  int arch = 0;
  int code_arch = 0;  ///< What the kernels that it runs were compiled for, which may be older.
  gpu::Chip chip;

  /// Whether its kernels wait for the one before, and so may be launched early.
  [[nodiscard]] constexpr bool starts_early() const { return code_arch >= 90; }
};

/// Turns these families' cycles into the Hopper family's seconds.
constexpr double hopper_cycles_per_s = 1.98e9;

constexpr double bytes_per_cycle_on_hopper(double peak_bytes_per_s, int sms) {
  return 0.92 * peak_bytes_per_s / hopper_cycles_per_s / sms;
}

/// Multiply-adds per cycle and SM, without `mma`.
double fma_rate(Type input, int arch);

/// Whether the code has an `mma` for `input` that is worth using.
bool has_mma(Type input, const Gpu& gpu);

/// One way to solve a problem, perhaps from copies of its operands.
struct Choice : gpu::TiledChoice {
  Repacking repacking;

  /// Such as `mma-permuted-64x64-split4-repack`.
  [[nodiscard]] std::string name() const;

  /// Repacked operands, and after them partial sums.
  [[nodiscard]] std::int64_t workspace_bytes() const;
};

/// Every kernel that `gpu` can run, on the operands as they are.
std::vector<gpu::KernelCost> kernel_costs(const GemmProblem& problem, const Gpu& gpu);

/// Each of them as it is and, where they help, with repacking and splits of k.
/// The fastest comes first.
std::vector<Choice> rank_choices(const GemmProblem& problem, const Gpu& gpu);

}  // namespace matdyno::cuda::portable
