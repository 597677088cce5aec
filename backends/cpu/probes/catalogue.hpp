#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "backends/cpu/features.hpp"
#include "backends/cpu/probes/element.hpp"
#include "backends/cpu/probes/loop_shape.h"

namespace matdyno::cpu {

/// Which elements of A and B meet in which element of the sum.
enum class Arrangement : std::uint8_t {
  lanes,       ///< Element i with element i.
  even_lanes,  ///< Element 2i with element 2i.
  dots,        ///< Each 32-bit lane holds a dot product of its own.
  two_by_two,  ///< A 2×k matrix times the transpose of another.
  tiles,       ///< 16×k times k×16, where each 32-bit word of B runs along k.
};

/// One function of loops.S.
struct Loop {
  void (*run)(const std::byte* input, std::byte* output, std::int64_t trips);
  const std::byte* body_begin;
  const std::byte* body_end;
  const std::byte* end;
};

struct LoopTable {
  std::size_t register_bytes;
  std::int64_t max_ilp;
  std::array<Loop, MATDYNO_MAX_ILP> loops;  ///< Only the first `max_ilp` exist.
};

/// One row of data/cpu_instructions.def.
struct Row {
  std::string_view mnemonic;
  std::string_view form;
  Feature feature;
  Element a, b, sum;
  Arrangement arrangement;
  const LoopTable* table;

  [[nodiscard]] int max_ilp() const { return static_cast<int>(table->max_ilp); }
  [[nodiscard]] const Loop& loop(int ilp) const {
    return table->loops.at(static_cast<std::size_t>(ilp - 1));
  }
  /// The elements of one accumulator.
  [[nodiscard]] std::size_t sums() const { return table->register_bytes / sum.bytes; }
  /// The products that one instruction adds to each of them.
  [[nodiscard]] std::size_t depth() const;
  [[nodiscard]] double fma() const { return static_cast<double>(sums() * depth()); }
  [[nodiscard]] bool is_matrix() const {
    return arrangement == Arrangement::two_by_two || arrangement == Arrangement::tiles;
  }
};

/// The rows for the processor family that this program was built for.
std::span<const Row> catalogue_rows();

}  // namespace matdyno::cpu
