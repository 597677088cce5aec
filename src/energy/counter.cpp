#include "energy/counter.hpp"

#include <algorithm>

namespace matdyno {

EnergyCounter::EnergyCounter(const SensorInfo& sensor, double range_j)
    : period_s_(sensor.period_s), is_continuous_(sensor.is_continuous()), range_j_(range_j) {}

double EnergyCounter::patience_s() const { return std::max(4 * period_s_, 0.25); }

void EnergyCounter::add(double time_s, std::optional<double> value_j) {
  if (!begin_s_) begin_s_ = last_change_s_ = time_s;
  end_s_ = time_s;
  if (!fault_.empty() || !value_j || (range_j_ > 0 && *value_j > range_j_)) return;

  if (!value_j_) {
    if (time_s - *begin_s_ > patience_s()) fault_ = "could not be read";
    if (is_continuous_) first_change_s_ = last_change_s_ = time_s;
  } else if (*value_j != *value_j_) {
    step(time_s, *value_j);
  } else if (time_s - last_change_s_ > patience_s()) {
    fault_ = "froze";
  }
  value_j_ = value_j;
}

void EnergyCounter::step(double time_s, double value_j) {
  const double seconds = time_s - last_change_s_;
  const bool went_back = value_j < *value_j_;
  const double joules = value_j - *value_j_ + (went_back ? range_j_ : 0);
  // A reset looks like a wrap, but for the energy that the wrap would have taken.
  if (joules < 0 || joules > most_watts * (seconds + 2 * period_s_)) {
    fault_ = went_back ? "was reset" : "jumped";
  } else if (range_j_ > 0 && seconds * last_w_ > range_j_ / 2) {
    fault_ = "went unread for long enough to wrap";
  } else if (!first_change_s_) {
    first_change_s_ = time_s;
  } else {
    last_w_ = joules / seconds;
    if (joules_ == 0) first_w_ = last_w_;
    joules_ += joules;
    last_step_s_ = seconds;
  }
  last_change_s_ = time_s;
}

std::string EnergyCounter::fault() const {
  if (!fault_.empty()) return fault_;
  if (!value_j_ || end_s_ - last_change_s_ > patience_s()) return "could not be read";
  return joules_ > 0 ? "" : "froze";
}

double EnergyCounter::joules() const {
  return first_w_ * (*first_change_s_ - *begin_s_) + joules_ + last_w_ * (end_s_ - last_change_s_);
}

std::optional<double> EnergyCounter::latest_w() const {
  // Either end of a continuous counter's step can be one period old.
  if (!fault().empty() || (is_continuous_ && last_step_s_ < 20 * period_s_)) return std::nullopt;
  return last_w_;
}

}  // namespace matdyno
