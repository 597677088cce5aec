#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

// Which cluster multiplies what. Everything is constexpr, so that the kernels and the host's tests
// run the same code. Here a "tile" is the patch of output that a whole cluster computes at a time.
namespace matdyno::cuda::hopper {

/// Divides numbers below 2^31 with one multiplication, since the matrix unit idles meanwhile.
class Divisor {
 public:
  constexpr Divisor() = default;
  constexpr explicit Divisor(int value)
      : value_(value),
        shift_(31 + static_cast<int>(std::bit_width(static_cast<unsigned>(value - 1)))),
        factor_(static_cast<std::uint32_t>(((std::uint64_t{1} << shift_) + value - 1) / value)) {}

  [[nodiscard]] constexpr int value() const { return value_; }
  [[nodiscard]] constexpr int quotient(int x) const {
    return static_cast<int>((std::uint64_t{factor_} * static_cast<std::uint32_t>(x)) >> shift_);
  }
  [[nodiscard]] constexpr int remainder(int x) const { return x - (quotient(x) * value_); }

 private:
  int value_ = 1;
  int shift_ = 31;
  std::uint32_t factor_ = 1U << 31U;
};

/// How a block paces its work. None of it changes the result.
struct Tuning {
  int stages = 0;
  int stage_bytes = 0;
  /// The second warpgroup keeps this many k-blocks of a tile for after the first has finished it,
  /// so that one rounds and stores while the other multiplies. With `bunch`, at most `stages`.
  int lag = 0;
  /// k-blocks from one chunk of output to the next. A burst from all SMs would hold up the loads.
  int pace = 1;
  /// k-blocks that a producer asks for at once, a power of two. Memory then reads longer runs.
  int bunch = 1;
  /// Consumers that must wait for loads first finish, and free, the stage in flight.
  bool eager = true;
  bool streamed_output = false;  ///< Too big for L2, where it would only push out the operands.
};

/// In a long launch the workers drift apart, until they no longer find each other's operands in L2.
/// Reading them again takes power, and so lowers the clock. So they wait for each other now and
/// then.
struct Rallies {
  int count = 0;
  int wave_bits = 0;  ///< One comes before each wave whose number ends in so many zero bits.
};

enum class Role : std::uint8_t {
  whole,   ///< Multiplies the tile and stores it.
  helper,  ///< Multiplies a piece of a tile's depth and hands the sums to its owner.
  owner,   ///< Multiplies the rest, adds the helpers' sums and stores the tile.
};

struct Work {
  Role role = Role::whole;
  int row = 0, col = 0;  ///< In tiles.
  int batch = 0;
  int layer = 0;                 ///< The output matrix: one for each batch entry and split.
  int k_begin = 0, k_count = 0;  ///< In k-blocks.
  int piece = 0;                 ///< A helper's piece, or the first of an owner's.
};

/// The pieces that each tile of a last wave gives away.
struct TailCut {
  int pieces = 0;
  int depth = 0;  ///< In k-blocks.
};

/// Tiles go round the workers in waves. A last wave that would leave workers idle can be shared:
/// the idle ones take pieces off the end of each tile's depth. Unlike in plain stream-K the owners
/// stay at the same k, so they still share their operands in L2.
struct Schedule {
  int workers = 1;  ///< Clusters in the grid.
  int k_blocks = 1;

  int whole_tiles = 0;
  int shared_tiles = 0;
  Divisor by_shared_tiles;
  int pieces_per_tile = 0;
  int piece_depth = 0;

  Divisor splits;
  int split_depth = 1;    ///< Also of the parts of a cluster, which rule out splits.
  int deeper_splits = 0;  ///< The first splits, which have one k-block more.

  Divisor layer_tiles;
  /// Tiles are walked in bands of rows, to and fro, so that a wave covers a compact patch.
  Divisor band_rows, last_band_rows, band_tiles;
  int full_bands = 0;
  int cols = 1;

  [[nodiscard]] constexpr int rows() const { return layer_tiles.value() / cols; }
  [[nodiscard]] constexpr int pieces() const { return shared_tiles * pieces_per_tile; }

  [[nodiscard]] constexpr int owner_depth() const {
    return k_blocks - (pieces_per_tile * piece_depth);
  }

  /// `shared` counts the tiles of the last wave.
  constexpr void share(int shared, TailCut cut) {
    // Without a full wave, workers beyond the last helper would have nothing to do.
    if (shared == whole_tiles) workers = std::min(workers, shared * (1 + cut.pieces));
    whole_tiles -= shared;
    shared_tiles = shared;
    pieces_per_tile = cut.pieces;
    piece_depth = cut.depth;
  }

  /// Helpers have the low numbers and so start first: an owner never waits for a block that the
  /// GPU has no room for.
  [[nodiscard]] constexpr int helpers() const { return workers - shared_tiles; }

  /// A worker's first turn has its own number.
  [[nodiscard]] constexpr bool has_work(int worker, int turn) const {
    if (turn < whole_tiles) return true;
    return turn - whole_tiles < (worker < helpers() ? pieces() : workers);
  }

  [[nodiscard]] constexpr int next_turn(int worker, int turn) const {
    return turn + (turn >= whole_tiles && worker < helpers() ? helpers() : workers);
  }

  [[nodiscard]] constexpr bool is_last(int worker, int turn) const {
    return !has_work(worker, next_turn(worker, turn));
  }

  [[nodiscard]] constexpr Work work(int worker, int turn, int part = 0) const {
    const int place = turn - whole_tiles;
    const bool helps = worker < helpers();
    const int tile = helps && place >= 0 ? by_shared_tiles.remainder(place) : place - helpers();
    Work work = whole_tile(place < 0 ? turn : whole_tiles + tile, part);
    if (place < 0) return work;

    const int piece = helps ? by_shared_tiles.quotient(place) : 0;
    work.role = helps ? Role::helper : Role::owner;
    work.k_begin = helps ? owner_depth() + (piece * piece_depth) : 0;
    work.k_count = helps ? piece_depth : owner_depth();
    work.piece = (tile * pieces_per_tile) + piece;
    return work;
  }

 private:
  [[nodiscard]] constexpr Work whole_tile(int index, int part) const {
    Work work;
    work.layer = layer_tiles.quotient(index);
    work.batch = splits.quotient(work.layer);

    const int split = splits.remainder(work.layer) + part;
    work.k_begin = (split * split_depth) + (split < deeper_splits ? split : deeper_splits);
    work.k_count = split_depth + (split < deeper_splits ? 1 : 0);

    const int in_layer = layer_tiles.remainder(index);
    const int band = band_tiles.quotient(in_layer);
    const int in_band = band_tiles.remainder(in_layer);
    const Divisor height = band < full_bands ? band_rows : last_band_rows;
    const int step = height.quotient(in_band);
    work.row = (band * band_rows.value()) + height.remainder(in_band);
    work.col = band % 2 == 0 ? step : cols - 1 - step;
    return work;
  }
};

/// What producers need of a block's first `Work`. Nothing overlaps a block's start unless it finds
/// room beside the previous kernel's, so the host works this out. No index exceeds the worker's.
struct Opening {
  std::uint8_t row = 0, col = 0, batch = 0;
  bool last = false;
  int k_begin = 0, k_count = 0;
};

/// The SMs of the largest Hopper.
constexpr int most_sms = 144;

}  // namespace matdyno::cuda::hopper
