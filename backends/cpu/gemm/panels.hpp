#pragma once

#include <cstdint>

namespace matdyno::cpu {

/// The verifier multiplies tiles of this size, from panels of A and B that are packed so that the
/// factors for one step along k lie side by side.
constexpr int panel_rows = 6;
constexpr int panel_columns = 16;

/// Adds the product of two panels to a tile of `sums`, whose rows are `stride` apart.
using MultiplyPanels = void(const double* a, const double* b, std::int64_t depth, double* sums,
                            std::int64_t stride);

/// The version with the widest vectors that this processor has.
MultiplyPanels* panel_multiplier();

}  // namespace matdyno::cpu
