#pragma once

#include <string_view>
#include <vector>

#include "backends/cpu/features.hpp"

namespace matdyno::cpu {

/// One row of data/cpu_limits.def.
struct Chip {
  struct Models {
    unsigned first, last;
  };
  struct Rate {
    bool matrix;
    std::string_view type;
    double fma_per_cycle;
  };

  std::string_view name;
  std::string_view vendor;
  unsigned family;
  std::vector<Models> models;
  int pipe_bits;
  std::vector<Rate> rates;
  std::string_view source;

  /// Of one core; 0 when unknown.
  [[nodiscard]] double fma_per_cycle(bool matrix, std::string_view type) const;
};

/// Null for a core that the table does not list.
const Chip* find_chip(const CoreIdentity& core);

}  // namespace matdyno::cpu
