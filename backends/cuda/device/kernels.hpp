#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "core/fill.hpp"

namespace matdyno::cuda {

/// One SM's two counters, read together.
struct Stamp {
  std::uint64_t nanoseconds;
  std::uint64_t cycles;
};

/// More than any chip's highest SM number.
constexpr int stamp_slots = 1024;

/// Each SM that the launch reaches writes the slot with its number.
void launch_stamps(Stamp* slots, int sms, cudaStream_t stream);

void launch_fill(void* array, Type type, std::int64_t count, const Fill& fill, int sms,
                 cudaStream_t stream);

/// Adds to `total`.
void launch_checksum(const void* words, std::int64_t count, void* total, int sms,
                     cudaStream_t stream);

}  // namespace matdyno::cuda
