#pragma once

#include <cstdint>

#include "backends/gpu/early_start.cuh"
#include "backends/gpu/gemm/tiled_args.hpp"

namespace matdyno::gpu {

/// A kernel asks this before it touches global memory.
__device__ inline bool is_called_off(const Condition& condition) {
  // A kernel that will run keeps all but the next from piling up behind it.
  if (condition.word != nullptr) let_next_kernel_start();
  if (condition.starts_early) follow_earlier_kernels();
  return condition.word != nullptr && *condition.word == 0;
}

/// For a kernel that always starts early, and waits for the one before in its own time.
__device__ inline bool is_called_off(const std::uint32_t* word) {
  return word != nullptr && is_called_off(Condition{.word = word, .starts_early = true});
}

}  // namespace matdyno::gpu
