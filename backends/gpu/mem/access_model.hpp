#pragma once

// What a probe of shared memory starts from, and what it must leave behind.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace matdyno::gpu::mem {

using Words = std::vector<std::uint32_t>;

Words random_words(std::size_t bytes, std::uint64_t seed);

/// How one warp's instruction meets a tile of shared memory. Offsets are bytes into the tile.
struct AccessPattern {
  int lanes = 0;
  int registers = 0;  ///< Of each lane.
  bool is_store = false;
  int links = 1;  ///< How many of a load's registers get the next address.
  int tile_bytes = 0;
  unsigned stride = 0;                       ///< For `InstructionArguments::stride`.
  std::function<int(int lane)> lane_offset;  ///< The address that a lane gives.
  /// Where one half of a lane's register lies. Unset: its registers follow its address.
  std::function<int(int lane, int reg, int half)> half_offset;
};

/// Loads from shared memory or stores to it. The image is a ring of tiles, and a chain of loads
/// goes from tile to tile.
class AccessModel {
 public:
  AccessModel(AccessPattern pattern, int ilp, std::uint64_t seed);

  [[nodiscard]] const AccessPattern& pattern() const { return pattern_; }
  [[nodiscard]] const Words& image() const { return image_; }
  /// For `InstructionArguments::lanes`.
  [[nodiscard]] const Words& lane_values() const { return lane_values_; }

  /// Those of a warp that loads, by lane and chain.
  [[nodiscard]] Words registers_after(std::int64_t rounds) const;
  [[nodiscard]] Words image_after(std::int64_t iterations) const;

 private:
  /// The index of the 16-bit element that goes with one half of a lane's register.
  [[nodiscard]] int element(int tile, int lane, int reg, int half) const;
  void put(Words& image, int tile, int lane, int reg, std::uint32_t value) const;
  [[nodiscard]] std::uint32_t address(int tile, int lane) const;

  AccessPattern pattern_;
  int ilp_;
  Words image_;
  Words lane_values_;
};

}  // namespace matdyno::gpu::mem
