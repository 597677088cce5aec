#pragma once

#include <cstdint>

#include "backends/cuda/gemm/streaming/launch.hpp"
#include "matdyno/type.hpp"

// Adds the many parts of a deep k. With so few sums, a thread for each would leave the chip waiting
// on a long chain of loads, so teams share the parts.
namespace matdyno::cuda::deep {

constexpr int threads = 256;
constexpr int parts_at_once = 8;

/// Distances are in elements. The parts are few enough for 32-bit indices.
struct Args {
  const void* parts = nullptr;  ///< batch × splits × m × `ld`.
  unsigned splits = 0, teams = 0;
  unsigned batch = 0, m = 0, n = 0, ld = 0;
  const void* c = nullptr;  ///< Null when beta is zero.
  void* d = nullptr;
  std::int64_t ldc = 0, ldd = 0, stride_c = 0, stride_d = 0;
  double alpha = 1, beta = 0;
  const std::uint32_t* wanted = nullptr;  ///< See `StandbyGemm`.
};

streaming::Entry<Args> kernel_for(Type type);

}  // namespace matdyno::cuda::deep
