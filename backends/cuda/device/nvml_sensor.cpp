#include "backends/cuda/device/nvml_sensor.hpp"

#include "backends/cuda/device/nvml.hpp"
#include "matdyno/error.hpp"

namespace matdyno::cuda {
namespace {

class NvmlSensor final : public Sensor {
 public:
  explicit NvmlSensor(const DeviceInfo& device)
      : nvml_(device.uuid), has_instant_power_(nvml_.instant_power_w()) {
    info_.reads_power = power_w().has_value();
    if (nvml_.energy_j()) info_.counter_ranges_j = {0};
    info_.covers_strangers = nvml_.is_slice();
    if (!info_.reads_power && info_.counter_ranges_j.empty())
      throw Unsupported("NVML reports neither power nor energy for " + device.uuid);
  }

  [[nodiscard]] SensorInfo info() const override { return info_; }

 private:
  [[nodiscard]] std::optional<double> power_w() const {
    return has_instant_power_ ? nvml_.instant_power_w() : nvml_.power_usage_w();
  }

  Reading poll(const Wanted& wanted) override {
    Reading reading{.power_w = power_w()};
    if (wanted.clock) reading.clock_hz = nvml_.clock_hz();
    if (wanted.temperature) reading.temperature_c = nvml_.temperature_c();
    if (wanted.throttling) reading.throttle_reasons = nvml_.throttle_reasons();
    if (wanted.counters && !info_.counter_ranges_j.empty()) reading.counters_j = {nvml_.energy_j()};
    return reading;
  }

  Nvml nvml_;
  bool has_instant_power_;
  SensorInfo info_{.source = "NVML", .period_s = 0.1};
};

}  // namespace

std::unique_ptr<Sensor> open_nvml_sensor(const DeviceInfo& device) {
  return std::make_unique<NvmlSensor>(device);
}

}  // namespace matdyno::cuda
