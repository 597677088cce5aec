// What the kernels in backends/gpu/mem need of an NVIDIA GPU.

using namespace matdyno::gpu::mem;
using namespace matdyno::cuda::mem;
using Word = unsigned long long;
using Pair = ulonglong2;

// It refers to the kernel's argument, which takes no register during the loop.
struct Stopwatch {
  void* const& spans;

  __device__ explicit Stopwatch(void* const& argument) : spans(argument) {
    begin_span(static_cast<WarpSpan*>(spans));
  }
  __device__ void lap() {}
  __device__ void stop() { end_span(static_cast<WarpSpan*>(spans)); }
};

__device__ inline uint4* shared_image() {
  extern __shared__ uint4 arena[];
  return arena + (image_origin - __cvta_generic_to_shared(arena)) / sizeof(uint4);
}

__device__ inline void publish_image() {
#if __CUDA_ARCH__ >= 900
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

__device__ inline Word load_link(Word address) {
  asm volatile("ld.global.ca.u64 %0, [%0];" : "+l"(address));
  return address;
}

// A set that is divided among the SMs is read past L1: together the L1s hold half as much as L2,
// and would hide it.
template <bool through_l1>
struct Load {
  const void* memory;
  __device__ Pair operator()(Word index) const {
    const Pair* address = static_cast<const Pair*>(memory) + index;
    Pair value;
    if constexpr (through_l1) {
      asm volatile("ld.global.ca.v2.u64 {%0, %1}, [%2];"
                   : "=l"(value.x), "=l"(value.y)
                   : "l"(address));
    } else {
      asm volatile("ld.global.cg.v2.u64 {%0, %1}, [%2];"
                   : "=l"(value.x), "=l"(value.y)
                   : "l"(address));
    }
    return value;
  }
};

struct Store {
  void* memory;
  __device__ void operator()(Word index, Pair value) const {
    asm volatile("st.global.v2.u64 [%0], {%1, %2};" ::"l"(static_cast<Pair*>(memory) + index),
                 "l"(value.x), "l"(value.y));
  }
};

__device__ inline Word warp_sum(Word sum) {
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  return sum;
}
