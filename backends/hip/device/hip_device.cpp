#include "backends/hip/device/hip_device.hpp"

#include "backends/hip/device/describe.hpp"

namespace matdyno::hip {

HipDevice::HipDevice(int ordinal) : HipDevice(ordinal, describe(ordinal)) {}

HipDevice::HipDevice(int ordinal, const DeviceInfo& info)
    : GpuDevice(ordinal, info, 1 / info.properties.at("wall_clock_hz").get<double>()) {}

}  // namespace matdyno::hip
