#pragma once

#include <optional>
#include <string>

#include "energy/sensor.hpp"

namespace matdyno {

/// Follows one energy counter through a window of time.
///
/// A counter that moves ten times a second is up to 0.1 s old when it is read, so energy is taken
/// between the moments at which it was seen to change, and the window's ends are filled in at the
/// rate of the nearest step.
class EnergyCounter {
 public:
  EnergyCounter(const SensorInfo& sensor, double range_j);

  void add(double time_s, std::optional<double> value_j);

  /// What it did that leaves it without a result, as in "was reset"; empty when it has one.
  [[nodiscard]] std::string fault() const;

  /// From the first reading to the last. Needs an empty `fault`.
  [[nodiscard]] double joules() const;

  /// Over the latest step. Nothing when that is too short for the counter, or it has stopped.
  [[nodiscard]] std::optional<double> latest_w() const;

 private:
  void step(double time_s, double value_j);
  [[nodiscard]] double patience_s() const;

  double period_s_;
  bool is_continuous_;
  double range_j_;
  std::string fault_;
  std::optional<double> begin_s_, first_change_s_, value_j_;
  double end_s_ = 0, last_change_s_ = 0, last_step_s_ = 0;
  double joules_ = 0;
  double first_w_ = 0, last_w_ = 0;
};

}  // namespace matdyno
