#pragma once

#include <cstdint>

#include "backends/cuda/gemm/portable/mma.cuh"

namespace matdyno::cuda::portable {

inline constexpr int line_bytes = 128;
inline constexpr int chunk_bytes = 16;

/// Where the elements of an operand's tile lie in shared memory. A k-major tile has one line for
/// each row. Otherwise each square of `depth` rows is transposed, and has one line for each k.
///
/// A fragment takes the same place from neighbouring lines, all of it in the same banks unless the
/// layout is `permuted`: then the line's number is XORed into the place.
template <class Element_, int rows_, bool k_major_, bool permuted>
struct SharedTile {
  using Element = Element_;
  static constexpr int rows = rows_;
  static constexpr bool k_major = k_major_;
  static constexpr int size = sizeof(Element);
  static constexpr int depth = line_bytes / size;
  /// ldmatrix takes no doubles, and transposes only 16-bit elements.
  static constexpr bool is_read_by_elements = size == 8 || (size == 4 && !k_major);
  static_assert(k_major || size > 1);

  static constexpr std::uint32_t offset(unsigned row, unsigned k) {
    // ldmatrix reads 16 bytes from each of 8 lines, and plain loads 32 bytes from each of 4.
    constexpr unsigned period = is_read_by_elements ? 4 : 8;
    const unsigned line = k_major ? row : row / depth * depth + k;
    const unsigned place = (k_major ? k : row % depth) * size;
    return line * line_bytes + (permuted ? place ^ line % period * (line_bytes / period) : place);
  }

  /// `address` moved on by a constant number of rows and k, where neither sum carries. All but one
  /// XOR of it folds into the instruction.
  static constexpr std::uint32_t move(std::uint32_t address, unsigned row, unsigned k) {
    const std::uint32_t by = offset(row, k);
    return (address ^ by % line_bytes) + by / line_bytes * line_bytes;
  }
};

enum class Side : std::uint8_t { a, b };

/// Reads a warp's fragments of one operand from a tile.
template <class Tile, Side side>
class FragmentReader {
 public:
  using Operand = Fragment<typename Tile::Element>;

  __device__ explicit FragmentReader(unsigned first_row)
      : own_(keep_in_register(lane_offset(first_row))) {}

  template <int count>
  __device__ void read(Operand (&fragments)[count], std::uint32_t tile, int step) const {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const auto address = [&](int quarter) {
        return Tile::move(tile + own_, 16 * i + row_of(quarter),
                          step * Operand::depth + k_of(quarter));
      };
      if constexpr (Tile::is_read_by_elements) {
#pragma unroll
        for (int quarter = 0; quarter < 4; ++quarter) {
          fragments[i].at[quarter] = shared_at<typename Operand::Register>(address(quarter));
        }
      } else {
        load_matrices<!Tile::k_major>(fragments[i].at, address(0));
      }
    }
  }

 private:
  // The quarters are ordered so that each mma finds its registers side by side.
  static constexpr unsigned row_of(unsigned quarter) {
    return (side == Side::a ? quarter % 2 : quarter / 2) * 8;
  }
  static constexpr unsigned k_of(unsigned quarter) {
    return (side == Side::a ? quarter / 2 : quarter % 2) * (Operand::depth / 2);
  }

  __device__ static std::uint32_t lane_offset(unsigned first_row) {
    const unsigned lane = threadIdx.x % 32;
    if (Tile::is_read_by_elements) return Tile::offset(first_row + lane / 4, lane % 4);
    const unsigned row = first_row + row_of(lane / 8);
    const unsigned k = k_of(lane / 8);
    return Tile::k_major ? Tile::offset(row + lane % 8, k) : Tile::offset(row, k + lane % 8);
  }

  std::uint32_t own_;
};

}  // namespace matdyno::cuda::portable
