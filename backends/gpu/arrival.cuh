#pragma once

#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

namespace matdyno::gpu {

/// Called by all threads of each of `blocks` blocks. Returns true in the last block to come, which
/// then sees what the others wrote before. `arrivals` is zero before and after.
__device__ inline bool arrives_last(unsigned* arrivals, unsigned blocks, bool is_first_thread) {
  const unsigned last = blocks - 1;
#ifdef __CUDA_ARCH__
  // The barriers extend one thread's ordering to its block, which is quicker than fences.
  __syncthreads();
  unsigned earlier = blocks;
  if (is_first_thread)
    asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                 : "=r"(earlier)
                 : "l"(arrivals), "r"(last)
                 : "memory");
  return __syncthreads_or(earlier == last) != 0;
#else
  __threadfence();
  __syncthreads();
  if (!__syncthreads_or(is_first_thread && atomicInc(arrivals, last) == last)) return false;
  __threadfence();
  return true;
#endif
}

}  // namespace matdyno::gpu
