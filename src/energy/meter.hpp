#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "energy/counter.hpp"
#include "energy/sensor.hpp"

namespace matdyno {

struct CaseRecord;

/// What a device drew from the first reading of a window to the last.
struct Consumption {
  double begin_s = 0;
  double end_s = 0;
  std::optional<double> counter_w;     ///< The mean by the energy counters.
  std::optional<double> integrated_w;  ///< The mean of the power readings over time.
  std::optional<double> peak_w;
  std::optional<double> temperature_c;  ///< The highest.
  std::optional<double> throttled_s;
  std::set<std::string> throttle_reasons;
  std::string note;  ///< Why a figure is missing, or what is doubtful about it.

  [[nodiscard]] double duration_s() const { return end_s - begin_s; }
  [[nodiscard]] std::optional<double> mean_w() const {
    return counter_w ? counter_w : integrated_w;
  }

  /// "counter", "integrated" or "unavailable".
  [[nodiscard]] const char* method() const;

  /// Adds the watts, temperature, throttling and method.
  void add_to(CaseRecord& record) const;
};

/// Turns the readings of one window into its consumption, in constant memory.
class EnergyMeter {
 public:
  explicit EnergyMeter(const SensorInfo& sensor);

  void add(const Reading& reading);

  /// The power at the latest reading.
  [[nodiscard]] std::optional<double> latest_w() const;

  /// It has no watts when the window is shorter than `periods` of the sensor's.
  [[nodiscard]] Consumption consumption(double periods = 8) const;

 private:
  void add_power(double time_s, double watts);
  void add_throttling(const std::vector<std::string>& reasons, double seconds);

  SensorInfo sensor_;
  std::vector<EnergyCounter> counters_;
  std::optional<Reading> latest_;
  Consumption so_far_;
  std::optional<double> power_w_;
  double power_time_s_ = 0;
  double integral_j_ = 0;
  double integrated_s_ = 0;
};

}  // namespace matdyno
