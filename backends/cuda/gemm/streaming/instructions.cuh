#pragma once

#include <cstdint>
#include <cstring>

#include "backends/cuda/gemm/portable/mma.cuh"
#include "backends/cuda/gemm/streaming/chunk.hpp"
#include "backends/gpu/early_start.cuh"

// All that the kernels in `small`, `vectors` and `deep` ask of the GPU, every access to memory
// included. The tests put another file in its place to run them on the host.
namespace matdyno::cuda::streaming {

using gpu::follow_earlier_kernels;
using gpu::prefetch_line;
using gpu::widen;
using portable::commit_copies;
using portable::copy_element_async;
using portable::Fragment;
using portable::has_async_copies;
using portable::keep_in_register;
using portable::load_matrices;
using portable::Mma;
using portable::shared_at;
using portable::wait_for_copies;

__device__ inline std::uint32_t shared_start() {
  extern __shared__ __align__(128) unsigned char dynamic_shared[];
  return portable::shared_address(dynamic_shared);
}

template <class T>
__device__ inline T read(const T* from) {
  __builtin_assume(__isGlobal(from));
  return *from;
}

template <class T>
__device__ inline void write(T* to, const T& value) {
  *to = value;
}

/// The compiler would split a plain store to share its code with those of the elements.
template <class T>
__device__ inline void write_chunk(void* to, const Chunk<T>& chunk) {
  std::uint32_t words[4];
  std::memcpy(words, &chunk, sizeof chunk);
  asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(words[0]), "r"(words[1]),
               "r"(words[2]), "r"(words[3])
               : "memory");
}

/// Leaves L1 to data that is read again.
template <class T>
__device__ inline Chunk<T> read_once(const T* from) {
  std::uint32_t words[4];
  asm volatile("ld.global.L1::no_allocate.v4.b32 {%0, %1, %2, %3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "l"(from));
  Chunk<T> chunk;
  std::memcpy(&chunk, words, sizeof chunk);
  return chunk;
}

/// For what another block of the same launch has written.
template <class T>
__device__ inline T read_from_l2(const T* from) {
  return __ldcg(from);
}

/// Starts a copy of a chunk, or of zeros in its place.
__device__ inline void copy_chunk_async(std::uint32_t to, const unsigned char* from, bool exists) {
  asm volatile(
      "{ .reg .pred p; setp.eq.b32 p, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, p; }" ::"r"(
          to),
      "l"(from), "r"(static_cast<int>(exists))
      : "memory");
}

/// Starts a copy of the first `bytes` of a chunk, with zeros in place of the others.
__device__ inline void copy_prefix_async(std::uint32_t to, const unsigned char* from, int bytes) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes)
               : "memory");
}

/// Two numbers as fp16 or bf16, the first in the low bits.
__device__ inline std::uint32_t round_pair(float first, float second, Type type) {
  std::uint32_t bits = 0;
  // NOLINTNEXTLINE(bugprone-branch-clone): the check does not read asm.
  if (type == Type::bf16) {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(second), "f"(first));
  } else {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(second), "f"(first));
  }
  return bits;
}

}  // namespace matdyno::cuda::streaming
