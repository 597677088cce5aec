#include "backends/cuda/device/cuda_device.hpp"

#include "backends/cuda/device/describe.hpp"

namespace matdyno::cuda {

CudaDevice::CudaDevice(int ordinal)
    : GpuDevice(ordinal, describe(ordinal), 1e-9), nvml_(Nvml::open(info().uuid)) {}

int CudaDevice::capability() const {
  return std::stoi(info().arch.substr(info().arch.find('_') + 1));
}

std::optional<std::vector<std::string>> CudaDevice::throttle_reasons() {
  return nvml_ ? nvml_->throttle_reasons() : std::nullopt;
}

// Counted rather than named, because a container sees other numbers for its processes.
bool CudaDevice::is_shared() { return nvml_ && nvml_->compute_processes() > 1; }

}  // namespace matdyno::cuda
