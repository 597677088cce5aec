#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "energy/sensor.hpp"

namespace matdyno::cpu {

/// The RAPL counters of the packages that hold `cpus`, through Linux's powercap, with those
/// packages' temperature and throttling and those CPUs' clock where the system shows them.
std::unique_ptr<Sensor> open_rapl(const std::vector<int>& cpus,
                                  const std::filesystem::path& sysfs = "/sys");

}  // namespace matdyno::cpu
