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
  // 16-bit dot products use the same multipliers as 8-bit ones, with half as many terms.
  const double widest = row.a.name == elements::int16.name
                            ? chip->fma_per_cycle(row.is_matrix(), elements::int8.name) / 2
                            : chip->fma_per_cycle(row.is_matrix(), type_of(row));
  return std::min(widest, chip->issue * row.fma());
}

}  // namespace matdyno::cpu
