#pragma once

#include "backends/gpu/device/gpu_device.hpp"

namespace matdyno::hip {

/// Facets are added in backends/hip/worker/open.cpp.
class HipDevice : public gpu::GpuDevice {
 public:
  explicit HipDevice(int ordinal);
  ~HipDevice() override { release_facets(); }

 private:
  HipDevice(int ordinal, const DeviceInfo& info);
};

}  // namespace matdyno::hip
