#pragma once

#include <string_view>

#include "device/device.hpp"

namespace matdyno {

class HealthBackend : public Facet {
 public:
  static constexpr std::string_view purpose = "health counters";

  /// Those of these numbers that can be read: `ecc_uncorrected`, `ecc_corrected`,
  /// `row_remaps_failed`, `row_remaps_pending`, `power_limit_w`, `default_power_limit_w`,
  /// `pcie_lanes` and `pcie_max_lanes`.
  virtual Json read() = 0;
};

}  // namespace matdyno
