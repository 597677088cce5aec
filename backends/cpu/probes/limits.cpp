#include "backends/cpu/probes/limits.hpp"

#include <algorithm>

namespace matdyno::cpu {

std::string_view type_of(const Row& row) {
  return row.a.bytes == 1 ? elements::int8.name : row.a.name;
}

const Row* widest_row(bool matrix, std::string_view type) {
  const Row* widest = nullptr;
  for (const Row& row : catalogue_rows()) {
    if (row.is_matrix() != matrix || type_of(row) != type || !has(row.feature)) continue;
    if (widest == nullptr || row.fma() > widest->fma()) widest = &row;
  }
  return widest;
}

double limit_of(const Row& row, const Chip* chip) {
  if (chip == nullptr) return 0;
  if (row.is_matrix()) return chip->fma_per_cycle(true, type_of(row));
  // 16-bit dot products use the same multipliers as 8-bit ones, with half as many terms.
  const double widest = row.a.name == elements::int16.name
                            ? chip->fma_per_cycle(false, elements::int8.name) / 2
                            : chip->fma_per_cycle(false, type_of(row));
  const double operand_bits = 8 * row.fma() * row.a.bytes;
  return widest * std::min(1.0, operand_bits / chip->pipe_bits);
}

}  // namespace matdyno::cpu
