#pragma once

// What the host works out for the pooling kernels.

#include <cstdint>

#include "ops/pool/problem/geometry.hpp"

namespace matdyno::gpu {

/// Division by a multiplication and a shift, for dividends below 2^31.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(std::uint32_t value);

  [[nodiscard]] constexpr std::uint32_t value() const { return value_; }

  /// Leaves the quotient in `number`, and returns the remainder.
  constexpr std::uint32_t take_digit(std::uint32_t& number) const {
    const auto high = static_cast<std::uint32_t>(std::uint64_t{number} * multiplier_ >> 32);
    const std::uint32_t quotient = (high + number) >> shift_;
    const std::uint32_t remainder = number - quotient * value_;
    number = quotient;
    return remainder;
  }

 private:
  std::uint32_t value_ = 1;
  std::uint32_t multiplier_ = 1;
  std::uint32_t shift_ = 0;
};

/// Each block makes one brick of outputs, so that the taps which its windows share come from the
/// first-level cache. Along x lie packs of channels and along y the inner axis. The bit fields of
/// z are the middle axis, the outer axis and the images.
struct Bricks {
  int middle_bits = 0;
  int outer_bits = 0;
  int image_bits = 0;
  /// How many bricks there are along each axis. The images' count is the digit that remains.
  Divisor packs, inner, middle, outer;
};

/// A tensor's strides, in elements. Unsigned products take the GPU half the instructions.
struct Strides {
  std::uint64_t image = 0, outer = 0, middle = 0;
  std::uint32_t inner = 0;

  [[nodiscard]] constexpr std::uint64_t element(std::uint32_t image_at, std::uint32_t outer_at,
                                                std::uint32_t middle_at, std::uint32_t inner_at,
                                                std::uint32_t channel) const {
    return std::uint64_t{inner_at} * inner + channel + middle_at * middle + outer_at * outer +
           image_at * image;
  }
};

/// Outputs along the outer axis, in `count` runs that differ in length by one at most.
class Runs {
 public:
  Runs() = default;
  Runs(int outputs, int count)
      : count_(count),
        length_(count > 0 ? outputs / count : 0),
        longer_(outputs - (count * length_)) {}

  [[nodiscard]] constexpr int count() const { return count_; }

  /// How many outputs lie in the runs before number `run`, which may be any number.
  [[nodiscard]] constexpr int before(int run) const {
    const int runs = run < 0 ? 0 : run < count_ ? run : count_;
    return (runs * length_) + (runs < longer_ ? runs : longer_);
  }

 private:
  int count_ = 0, length_ = 0, longer_ = 0;
};

/// How the sliding kernel divides the outer axis. Short runs come last, to even out the end.
struct Slides {
  Runs long_runs, short_runs;

  [[nodiscard]] constexpr int count() const { return long_runs.count() + short_runs.count(); }
  [[nodiscard]] constexpr int start(int run) const {
    return long_runs.before(run) + short_runs.before(run - long_runs.count());
  }
};

/// Where the blocks that share a window bring their results together.
enum class Meeting : std::uint8_t { none, in_cluster, in_workspace };

/// How the parallel kernel deals out windows. Along x lie packs of a slice of the channels, along y
/// the threads that share a window's taps, and along z outputs.
struct Shares {
  Divisor parts;  ///< So many blocks share their windows too.
  Meeting meeting = Meeting::none;
  std::uint32_t outputs = 0;
  Divisor slices, inner, middle, outer;
  Divisor inner_taps, middle_taps;
  /// With flat access, so many positions count as one tap.
  int fold = 1;
  Divisor channels;
  std::uint32_t taps = 0;
  bool is_contiguous = false;  ///< The taps follow each other in memory.
};

/// How the separable kernel divides the output. Each block makes a tile of one plane.
struct Tiles {
  Divisor slices, across, down, planes;  ///< How many tiles there are.
  int height = 0;                        ///< In outputs.
  Divisor runs;                          ///< The width.
  int channels = 0;                      ///< Of a slice.
  /// The packs of a row in shared memory, and how many of them are contiguous in the input.
  Divisor row_packs, contiguous_packs;
  Divisor output_packs;         ///< Of a slice. With flat access, each channel is one.
  bool shares_columns = false;  ///< The second step reduces runs as overlapping windows.
  std::uint64_t input_elements = 0;
};

struct PoolArgs {
  PoolGeometry geometry;
  Bricks bricks;
  Strides input, output;
  Slides slides;
  Shares shares;
  Tiles tiles;
  /// The first blocks ask L2 for their input while the kernel before is ending.
  unsigned early_blocks = 0;
  // Set at each launch.
  PoolOperands operands;
  void* workspace = nullptr;
};

}  // namespace matdyno::gpu
