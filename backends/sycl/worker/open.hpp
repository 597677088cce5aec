#pragma once

#include <memory>
#include <string>

#include "backends/sycl/device/sycl_device.hpp"
#include "energy/sensor.hpp"

namespace matdyno::intel {

/// Sysman for a GPU, and RAPL for a CPU.
std::unique_ptr<Sensor> open_sensor(const DeviceInfo& device);

/// With all its facets.
std::unique_ptr<SyclDevice> open_device(const DeviceFacts& facts, const DeviceInfo& info);

/// `id` is that of a discovered device.
std::unique_ptr<SyclDevice> open_device(const std::string& id);

}  // namespace matdyno::intel
