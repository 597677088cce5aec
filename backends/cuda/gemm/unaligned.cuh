#pragma once

#include <cstdint>

namespace matdyno::cuda {

/// 16 bytes at any address, as the five aligned words around them. Up to four bytes past their end
/// must exist too.
class UnalignedVector {
 public:
  UnalignedVector() = default;

  __device__ explicit UnalignedVector(const void* address)
      : skew_(reinterpret_cast<std::uintptr_t>(address) % sizeof(std::uint32_t)) {
    const auto* from =
        reinterpret_cast<const std::uint32_t*>(static_cast<const char*>(address) - skew_);
#pragma unroll
    for (int i = 0; i < 5; ++i) words_[i] = from[i];
  }

  /// Waits for the loads.
  [[nodiscard]] __device__ uint4 shifted() const {
    const auto word = [&](int i) { return __funnelshift_r(words_[i], words_[i + 1], 8 * skew_); };
    return {word(0), word(1), word(2), word(3)};
  }

 private:
  unsigned skew_ = 0;
  std::uint32_t words_[5] = {};
};

}  // namespace matdyno::cuda
