#pragma once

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

// CUDA C++ for NVRTC. Every spec must be possible.

std::string probe_prelude();
std::string kernel_source(const ProbeSpec& spec);

/// The prelude and the kernels.
std::string probe_source(std::span<const ProbeSpec> specs);

}  // namespace matdyno::cuda
