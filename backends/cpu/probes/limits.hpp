#pragma once

#include <string_view>

#include "backends/cpu/chip.hpp"
#include "backends/cpu/probes/catalogue.hpp"

namespace matdyno::cpu {

/// The type that a row is filed under: 8-bit integers of either sign are `int8`.
std::string_view type_of(const Row& row);

/// Of the rows that this processor can run, the first that does the most in one instruction.
/// Null when there is none.
const Row* widest_row(bool matrix, std::string_view type);

/// The FMA per cycle that one core of `chip` allows this row; 0 when unknown.
double limit_of(const Row& row, const Chip* chip);

}  // namespace matdyno::cpu
