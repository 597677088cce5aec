#pragma once

#include <cstdint>

// Data movement for sm_75 and up. Shared memory is addressed by 32-bit offsets.
namespace matdyno::cuda::portable {

#ifdef __CUDA_ARCH__
inline constexpr int compiled_arch = __CUDA_ARCH__ / 10;
#else
inline constexpr int compiled_arch = 0;
#endif

inline constexpr bool has_async_copies = compiled_arch >= 80;

__device__ inline std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

template <class T>
__device__ inline T& shared_at(std::uint32_t address) {
  return *static_cast<T*>(__cvta_shared_to_generic(address));
}

/// Hides where a value came from. The compiler would otherwise work it out anew in every turn of
/// a loop, to save a register.
template <class T>
__device__ inline T keep_in_register(T value) {
  // NOLINTNEXTLINE(bugprone-branch-clone): the check does not read asm.
  if constexpr (sizeof(T) == 8) {
    asm volatile("" : "+l"(value));
  } else {
    asm volatile("" : "+r"(value));
  }
  return value;
}

/// Starts a copy of 16 bytes.
__device__ inline void copy_chunk_async_if(bool wanted, std::uint32_t to, const void* from) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %2, 0; @p cp.async.cg.shared.global [%0], [%1], 16; }" ::"r"(
          to),
      "l"(from), "r"(static_cast<int>(wanted))
      : "memory");
}

/// Starts a copy of one element of 4 or 8 bytes, or of a zero in its place.
template <class T>
__device__ inline void copy_element_async(std::uint32_t to, const T* from, bool exists) {
  asm volatile(
      "{ .reg .pred p; setp.eq.b32 p, %3, 0; cp.async.ca.shared.global [%0], [%1], %2, p; }" ::"r"(
          to),
      "l"(from), "n"(sizeof(T)), "r"(static_cast<int>(exists))
      : "memory");
}

/// Closes the group of the copies that this thread has started since the last group.
__device__ inline void commit_copies() {
  if constexpr (has_async_copies) asm volatile("cp.async.commit_group;" ::: "memory");
}

/// Waits for all of this thread's groups of copies but the latest `pending`.
template <int pending>
__device__ inline void wait_for_copies() {
  if constexpr (has_async_copies) asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}

/// Four matrices of 8 rows of 16 bytes. Each lane gives the address of one row.
template <bool transposed>
__device__ inline void load_matrices(std::uint32_t (&to)[4], std::uint32_t row) {
  // NOLINTNEXTLINE(bugprone-branch-clone): the check does not read asm.
  if constexpr (transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(row)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(row)
                 : "memory");
  }
}

__device__ inline std::uint32_t round_to_tf32(std::uint32_t bits) {
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(__uint_as_float(bits)));
  return bits;
}

}  // namespace matdyno::cuda::portable
