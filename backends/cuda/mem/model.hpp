#pragma once

// What an instruction probe starts from, and what it must leave behind.

#include <cstdint>
#include <span>

#include "backends/cuda/mem/catalogue.hpp"
#include "backends/gpu/mem/access_model.hpp"

namespace matdyno::cuda::mem {

/// In a tile the lanes' addresses conflict in `ways` ways. Throws `Unsupported` for conflicts that
/// the instruction cannot have.
gpu::mem::AccessPattern pattern_of(const Row& row, int ways);

/// Copies between the slots of shared memory and a ring of pieces in global memory.
class CopyModel {
 public:
  static constexpr std::size_t ring_bytes = 2 << 20;

  CopyModel(const Row& row, AccessShape shape);

  [[nodiscard]] std::size_t image_bytes() const { return slots_ * row_.bytes; }
  [[nodiscard]] unsigned rounds_per_lap() const { return rounds_per_lap_; }

  /// Does to the image and the ring what so many rounds do.
  void apply(std::int64_t rounds, std::span<std::uint32_t> image,
             std::span<std::uint32_t> ring) const;

 private:
  const Row& row_;
  std::size_t slots_;
  unsigned rounds_per_lap_;
};

}  // namespace matdyno::cuda::mem
