#pragma once

#include <cstdint>

#include "backends/cuda/gemm/portable/choice.hpp"

// Blocks that start early land on the first SMs to come free, as many as fit, and a small launch
// then leaves other SMs idle. Shared memory that they never use keeps each SM to its share.
namespace matdyno::cuda {

/// Of shared memory, by the system for each block.
constexpr int reserved_shared_bytes = 1024;

/// The least shared memory for each of `blocks`, of which an SM could otherwise hold `resident`.
int shared_bytes_against_crowding(std::int64_t blocks, int resident, const portable::Gpu& gpu);

struct LoadedKernel {
  gpu::TiledKernel kernel;  ///< With the shared memory that its launch should ask for.
  bool can_start_early = false;
  bool is_short = false;

  /// A launch that may be called off is likely to be short too.
  [[nodiscard]] gpu::Condition condition(const std::uint32_t* wanted) const {
    return {.word = wanted, .starts_early = can_start_early && (is_short || wanted != nullptr)};
  }
};

LoadedKernel load_tiled_kernel(const GemmProblem& problem, const gpu::TiledChoice& choice,
                               const portable::Gpu& gpu);

}  // namespace matdyno::cuda
