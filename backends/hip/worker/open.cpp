#include "backends/hip/worker/open.hpp"

#include "backends/hip/counters/profiler.hpp"
#include "backends/hip/device/hip_device.hpp"
#include "backends/hip/gemm_bench/gemm_backend.hpp"
#include "backends/hip/pool/pool_backend.hpp"
#include "backends/hip/sensors/smi_sensor.hpp"
#include "suites/check/backend.hpp"

namespace matdyno::hip {
namespace {

class EquippedDevice : public HipDevice {
 public:
  explicit EquippedDevice(int ordinal) : HipDevice(ordinal) {
    provide<Sensor>([this] { return open_smi_sensor(info()); });
    provide<CounterFacet>([this] { return make_profiler(*this); });
    provide<HealthBackend>(
        [this] { return std::make_unique<HealthBackend>([this] { return files().health(); }); });
    provide<GemmBackend>([this] { return make_gemm_backend(*this); });
    provide<PoolBackend>([this] { return make_pool_backend(*this); });
  }
};

}  // namespace

std::unique_ptr<Device> open_device(const std::string& id) {
  return std::make_unique<EquippedDevice>(std::stoi(id.substr(id.find(':') + 1)));
}

}  // namespace matdyno::hip
