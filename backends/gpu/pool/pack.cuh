#pragma once

#include <cstdint>
#include <type_traits>

#include "backends/gpu/gemm/elements.cuh"
#include "backends/gpu/pool/plan.hpp"

namespace matdyno::gpu {

/// Neighbouring channels of one position, as they lie in memory.
template <Type ElementType, PoolAccess Access>
struct Pack {
  using Stored = std::conditional_t<ElementType == Type::fp32, float, std::uint16_t>;
  static constexpr PoolAccess access = Access;
  static constexpr Type type = ElementType;
  static constexpr int lanes = lanes_of(Access, type);
  static constexpr int per_word = 4 / sizeof(Stored);
  static constexpr int word_count = (lanes + per_word - 1) / per_word;

  struct alignas(4 * word_count) Words {
    std::uint32_t at[word_count];
  } words;

  __device__ static Pack load(const Stored* from) {
    Pack pack{};
    if constexpr (is_vector(Access)) {
      pack.words = *reinterpret_cast<const Words*>(from);
    } else {
#pragma unroll
      for (int lane = 0; lane < lanes; ++lane) pack.insert(lane, from[lane]);
    }
    return pack;
  }

  __device__ void store(Stored* to) const {
    if constexpr (is_vector(Access)) {
      *reinterpret_cast<Words*>(to) = words;
    } else {
#pragma unroll
      for (int lane = 0; lane < lanes; ++lane) to[lane] = stored(lane);
    }
  }

  __device__ static Pack rounded(const float (&values)[lanes]) {
    Pack pack{};
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) pack.insert(lane, narrow<Stored>(values[lane], type));
    return pack;
  }

  __device__ float operator[](int lane) const { return widen(stored(lane), type); }

  __device__ Stored stored(int lane) const {
    if constexpr (per_word == 1) {
      return __uint_as_float(words.at[lane]);
    } else {
      return words.at[lane / 2] >> (lane % 2 * 16);
    }
  }

  /// The lane must still be zero.
  __device__ void insert(int lane, Stored value) {
    if constexpr (per_word == 1) {
      words.at[lane] = __float_as_uint(value);
    } else {
      words.at[lane / 2] += std::uint32_t{value} << (lane % 2 * 16);
    }
  }
};

}  // namespace matdyno::gpu
