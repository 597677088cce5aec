#pragma once

#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

#include <cstdint>

#include "backends/gpu/gemm/tiled_args.hpp"

namespace matdyno::gpu {

/// A kernel asks this before it touches global memory.
__device__ inline bool is_called_off(const Condition& condition) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  // A kernel that will run keeps all but the next from piling up behind it.
  if (condition.word != nullptr) asm volatile("griddepcontrol.launch_dependents;");
  if (condition.starts_early)
    asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif
  return condition.word != nullptr && *condition.word == 0;
}

/// For a kernel that always starts early, and waits for the one before in its own time.
__device__ inline bool is_called_off(const std::uint32_t* word) {
  return word != nullptr && is_called_off(Condition{.word = word, .starts_early = true});
}

}  // namespace matdyno::gpu
