#pragma once

#include "backends/cuda/gemm/hopper/ptx.cuh"

// The PTX that only layers use.
namespace matdyno::cuda::hopper {

/// Starts copying four bytes to shared memory.
__device__ inline void copy_word(Address to, const void* from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(from) : "memory");
}

/// The thread arrives at the barrier once its copies have.
__device__ inline void barrier_arrive_after_copies(Address barrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(barrier) : "memory");
}

__device__ inline float load_shared_float(Address at) { return __uint_as_float(load_shared(at)); }

__device__ inline void store_shared_float(Address at, float value) {
  store_shared(at, __float_as_uint(value));
}

}  // namespace matdyno::cuda::hopper
