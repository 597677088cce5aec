#include "backends/sycl/sysman/sensor.hpp"

#include "backends/sycl/sysman/sysman.hpp"
#include "matdyno/error.hpp"

namespace matdyno::intel {
namespace {

class SysmanSensor final : public Sensor {
 public:
  explicit SysmanSensor(const DeviceInfo& device)
      : card_(open_sysman(device.properties.value("pci_address", ""))) {
    if (!card_->energy_j()) {
      throw Unsupported("Level Zero Sysman gives no energy for " + device.id +
                        "; it needs read access to the card's hwmon files");
    }
    info_.covers_strangers =
        device.properties.value(visible_tiles_property, card_->tiles()) < card_->tiles();
  }

  [[nodiscard]] SensorInfo info() const override { return info_; }

 private:
  Reading poll(const Wanted& wanted) override {
    Reading reading;
    if (wanted.counters) reading.counters_j = {card_->energy_j()};
    if (wanted.clock) reading.clock_hz = card_->clock_hz();
    if (wanted.temperature) reading.temperature_c = card_->temperature_c();
    if (wanted.throttling) reading.throttle_reasons = card_->throttle_reasons();
    return reading;
  }

  std::unique_ptr<Sysman> card_;
  // Sysman does not say how often the counter changes. Assuming too long only lengthens windows.
  SensorInfo info_{.source = "Level Zero Sysman", .period_s = 0.1, .counter_ranges_j = {0}};
};

}  // namespace

std::unique_ptr<Sensor> open_sysman_sensor(const DeviceInfo& device) {
  return std::make_unique<SysmanSensor>(device);
}

}  // namespace matdyno::intel
