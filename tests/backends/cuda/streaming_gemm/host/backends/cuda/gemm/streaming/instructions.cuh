#pragma once

// In the place of the GPU's instructions, for kernels that are compiled as plain C++.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <type_traits>
#include <utility>

#include "backends/cuda/gemm/streaming/chunk.hpp"
#include "base/formats.hpp"
#include "tests/backends/cuda/streaming_gemm/host_gpu.hpp"
#include "tests/backends/gpu/block_threads.hpp"

#define __device__
#define __global__
#define __launch_bounds__(...)
#define threadIdx (matdyno::host_gpu::thread_index)
#define blockIdx (matdyno::host_gpu::block_index)
#define blockDim (matdyno::host_gpu::block_size)

inline void __threadfence() {}
inline void __syncthreads() { matdyno::scripted::wait_for_block(); }
inline bool __syncthreads_or(bool vote) { return matdyno::scripted::wait_for_block_and_vote(vote); }

inline unsigned atomicInc(unsigned* count, unsigned most) {
  matdyno::host_gpu::to_write(count, sizeof *count);
  return std::exchange(*count, *count >= most ? 0 : *count + 1);
}

namespace matdyno::cuda::streaming {

using host_gpu::commit_copies;
using host_gpu::follow_earlier_kernels;
using host_gpu::prefetch_line;
using std::max;
using std::min;

inline constexpr bool has_async_copies = true;

inline void __trap() { std::abort(); }

inline std::uint32_t __umulhi(std::uint64_t x, std::uint64_t y) { return x * y >> 32; }

inline std::uint32_t __funnelshift_r(std::uint32_t low, std::uint64_t high, unsigned by) {
  return (high << 32 | low) >> by % 32;
}

inline std::uint32_t __byte_perm(std::uint32_t low, std::uint64_t high, unsigned choice) {
  std::uint32_t bytes = 0;
  for (int i = 0; i < 4; ++i)
    bytes |= ((high << 32 | low) >> (choice >> 4 * i & 7) * 8 & 255) << 8 * i;
  return bytes;
}

template <class T>
T keep_in_register(T value) {
  return value;
}

inline std::uint32_t shared_start() { return host_gpu::shared_start; }

template <class T>
T& shared_at(std::uint32_t address) {
  return *static_cast<T*>(host_gpu::in_shared(address, sizeof(T)));
}

template <class T>
T read(const T* from) {
  return *static_cast<const T*>(host_gpu::to_read(from, sizeof(T)));
}

template <class T>
T read_from_l2(const T* from) {
  return read(from);
}

template <class T>
Chunk<T> read_once(const T* from) {
  return read(reinterpret_cast<const Chunk<T>*>(from));
}

template <class T>
void write(T* to, const T& value) {
  *static_cast<T*>(host_gpu::to_write(to, sizeof(T))) = value;
}

template <class T>
void write_chunk(void* to, const Chunk<T>& chunk) {
  write(static_cast<Chunk<T>*>(to), chunk);
}

inline void copy_prefix_async(std::uint32_t to, const unsigned char* from, int bytes) {
  host_gpu::start_copy(to, from, vector_bytes, bytes);
}

inline void copy_chunk_async(std::uint32_t to, const unsigned char* from, bool exists) {
  copy_prefix_async(to, from, exists ? vector_bytes : 0);
}

template <class T>
void copy_element_async(std::uint32_t to, const T* from, bool exists) {
  host_gpu::start_copy(to, from, sizeof(T), exists ? sizeof(T) : 0);
}

template <int pending>
  requires(pending == 0)
void wait_for_copies() {
  host_gpu::finish_committed_copies();
}

template <bool transposed>
void load_matrices(std::uint32_t (&to)[4], std::uint32_t row) {
  std::ranges::copy(host_gpu::load_matrices(row, transposed), to);
}

template <class T>
T widen(T value, Type /*type*/) {
  return value;
}

inline float widen(std::uint16_t bits, Type type) {
  return static_cast<float>(decode(format_of(type), bits));
}

inline std::uint32_t round_pair(float first, float second, Type type) {
  return encode(format_of(type), first) | encode(format_of(type), second) << 16;
}

template <class Element>
struct Fragment {
  using Register = std::conditional_t<sizeof(Element) == 8, double, std::uint32_t>;
  static constexpr int depth = 8 * sizeof(Register) / sizeof(Element);

  Register at[4];
};

template <Type input, Type accumulator>
struct Mma {
  struct Element {
    unsigned char bytes[size_of(input)];
  };
  static constexpr bool exists = true;
  using Real = std::conditional_t<accumulator == Type::fp64, double, float>;
  using Sum = std::conditional_t<accumulator == Type::int32, std::uint32_t, Real>;
  using Sums = Sum[4];

  static void add(Sums& sums, const Fragment<Element>& a, const Fragment<Element>& b, int half) {
    const auto added = host_gpu::mma(input, a.at, b.at + 2 * half);
    for (int i = 0; i < 4; ++i)
      sums[i] += static_cast<std::conditional_t<std::is_integral_v<Sum>, int, Sum>>(added[i]);
  }
};

}  // namespace matdyno::cuda::streaming
