#pragma once

// What an instruction probe starts from, and what it must leave behind.

#include <cstdint>
#include <span>
#include <vector>

#include "backends/cuda/mem/catalogue.hpp"

namespace matdyno::cuda::mem {

using Words = std::vector<std::uint32_t>;

Words random_words(std::size_t bytes, std::uint64_t seed);

/// Loads from shared memory or stores to it. The image is a ring of tiles, in each of which the
/// lanes' addresses conflict in `ways` ways. A chain of loads goes from tile to tile.
class AccessModel {
 public:
  /// Throws `Unsupported` for conflicts that the instruction cannot have.
  AccessModel(const Row& row, AccessShape shape, std::uint64_t seed);

  [[nodiscard]] const Words& image() const { return image_; }
  /// For `InstructionArguments::lanes` and `stride`.
  [[nodiscard]] const Words& lane_values() const { return lane_values_; }
  [[nodiscard]] unsigned stride() const { return pitch_ / 2; }

  /// Within a tile.
  [[nodiscard]] int lane_offset(int lane) const;

  /// Those of a warp that loads, by lane and chain.
  [[nodiscard]] Words registers_after(std::int64_t rounds) const;
  [[nodiscard]] Words image_after(std::int64_t iterations) const;

 private:
  /// The index of the 16-bit element that goes with one half of a lane's register.
  [[nodiscard]] int element(int tile, int lane, int reg, int half) const;
  void put(Words& image, int tile, int lane, int reg, std::uint32_t value) const;
  [[nodiscard]] std::uint32_t address(int tile, int lane) const;

  const Row& row_;
  AccessShape shape_;
  int pitch_ = 0;  ///< Of a fragment's rows, in bytes.
  Words image_;
  Words lane_values_;
};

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
