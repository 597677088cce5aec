#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "backends/cuda/instr/catalogue.hpp"

namespace matdyno::cuda {

/// One kernel: `ilp` chains of a row's instruction. Warps and iterations are chosen at launch.
struct ProbeSpec {
  const Row* row = nullptr;
  int ilp = 1;
  Target target;

  /// Unique among the kernels of one source.
  [[nodiscard]] std::string kernel_name() const;

  /// How many instructions each chain has in the loop.
  [[nodiscard]] int rounds() const;

  /// Why no such kernel can exist; empty if it can.
  [[nodiscard]] std::string why_impossible() const;
};

/// The kernels' one argument; probe_prelude.cuh declares the same.
struct ProbeArguments {
  const std::byte* inputs = nullptr;  ///< A and B, as layout.hpp places them.
  const std::byte* start = nullptr;   ///< The first value of each chain's accumulator.
  std::byte* results = nullptr;       ///< By group of issuing threads, then by chain.
  std::byte* spans = nullptr;         ///< A `WarpSpan` for each warp.
  std::uint32_t iterations = 1;
  std::uint32_t zero = 0;  ///< The compiler cannot know that it is.
};

/// CUDA C++ for NVRTC. Every spec must be possible.
std::string probe_source(std::span<const ProbeSpec> specs);

}  // namespace matdyno::cuda
