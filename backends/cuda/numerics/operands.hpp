#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "backends/cuda/instr/catalogue.hpp"
#include "numerics/lab/unit.hpp"

namespace matdyno::cuda {

/// Why the row's arithmetic cannot be examined on any target; empty if it can.
std::string why_opaque(const Row& row);

/// For a row that is not opaque. The zeros of a sparse A are no part of its dot products.
numerics::Signature signature_of(const Row& row);

/// The inputs of the dot kernel.
struct PackedDots {
  std::vector<std::uint32_t> a;
  std::vector<std::uint32_t> b;
  std::vector<std::uint32_t> c;
};

PackedDots pack(const Row& row, const numerics::Dots& dots);

/// Turns the registers that the dot kernel stored into words.
void unpack_results(const Row& row, std::span<numerics::Word> results);

}  // namespace matdyno::cuda
