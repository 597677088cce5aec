#pragma once

#include "backends/gpu/gemm/cost_model.hpp"

// For kernels whose blocks ask for all their data, wait for it and then use it. The constants here
// and in the plans come from counting instructions, and were then fitted to timings on Hopper.
namespace matdyno::cuda::streaming {

/// A round trip to memory that is in heavy use, and to L2.
constexpr double memory_latency = 1300;
constexpr double cache_latency = 500;

/// Whether the problem is plain, and in fp32 or fp64.
bool is_plain_and_wide(const GemmProblem& problem);

/// Each operand read once, and D written.
double least_bytes(const GemmProblem& problem);

double memory_cycles(double bytes, const gpu::Chip& chip);

struct BlockCost {
  double bytes = 0;  ///< To and from memory.
  double busy = 0;   ///< Cycles for which it takes up its SM.
  double idle = 0;   ///< Cycles of waiting, which other blocks can fill.
  int resident = 1;
};

/// Of a whole launch, on the scale of `gpu::KernelCost`.
double estimate_cycles(double blocks, const BlockCost& cost, const gpu::Chip& chip);

}  // namespace matdyno::cuda::streaming
