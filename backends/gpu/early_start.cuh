#pragma once

#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

// For kernels that start while the stream's previous one still runs. Only code for sm_90 and later
// is launched so, and elsewhere these do nothing.
namespace matdyno::gpu {

/// Returns when the stream's earlier kernels have ended and their writes are visible.
__device__ inline void wait_for_earlier_kernels() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// The next kernel may start once every block has called this, or ended.
__device__ inline void let_next_kernel_start() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Both, for a kernel that is short or has nothing to do before its first load.
__device__ inline void follow_earlier_kernels() {
  wait_for_earlier_kernels();
  let_next_kernel_start();
}

/// L2 is coherent, so a kernel may ask for what the one before has yet to write.
__device__ inline void prefetch_line([[maybe_unused]] const void* address) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

}  // namespace matdyno::gpu
