#include "backends/hip/worker/open.hpp"

#include "backends/hip/device/hip_device.hpp"

namespace matdyno::hip {
namespace {

class EquippedDevice : public HipDevice {
 public:
  explicit EquippedDevice(int ordinal) : HipDevice(ordinal) {}
};

}  // namespace

std::unique_ptr<Device> open_device(const std::string& id) {
  return std::make_unique<EquippedDevice>(std::stoi(id.substr(id.find(':') + 1)));
}

}  // namespace matdyno::hip
