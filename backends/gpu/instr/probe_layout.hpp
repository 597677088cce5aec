#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "backends/gpu/instr/element.hpp"

namespace matdyno::gpu {

using Bytes = std::vector<std::uint8_t>;

/// Where one element of a matrix lies in a buffer. An element may have several slots.
struct Slot {
  std::size_t bit = 0;
  int row = 0;
  int column = 0;
};

/// The slots of a matrix that is stored row by row from byte `offset` on.
std::vector<Slot> row_major(int offset, int rows, int columns, int bits);

/// Every sparse probe keeps the upper half of each group of elements: 0b1110 is a valid ordered
/// index for every type.
constexpr unsigned sparse_metadata = 0xeeeeeeee;

/// What one instruction computes, and where its probe finds each element. A is m by `depth()`, B is
/// n by k, and the accumulator m by n. Several blocks are stacked one below the other.
struct ProbeLayout {
  enum class Operation : std::uint8_t {
    product,      ///< D += A B.
    differences,  ///< D += how many bits differ.
    square,       ///< D = D D + B for each element, with B laid out like D. No A.
  };

  Operation operation = Operation::product;
  int m = 0;
  int n = 0;
  int k = 0;
  int blocks = 1;  ///< Independent products in one instruction.
  Element a;
  Element b;
  Element accumulator;
  std::vector<int> dense_columns;  ///< The k that each stored column of A stands for.

  Bytes inputs;  ///< The buffer of A and B, with all that it holds besides them.
  std::vector<Slot> a_slots;
  std::vector<Slot> b_slots;
  std::vector<Slot> accumulator_slots;
  int accumulator_bytes = 0;  ///< Of one chain.

  int roundings = 1;  ///< To the accumulator's type, in one instruction.
  bool flushes_subnormals = false;
  bool subtracts_exactly = true;  ///< Small integers, that is.

  [[nodiscard]] int depth() const { return static_cast<int>(dense_columns.size()); }
};

}  // namespace matdyno::gpu
