#pragma once

#include "base/clock.hpp"

namespace matdyno::testing {

/// Whether another process brings the condition about within a minute.
template <typename Condition>
bool eventually(const Condition& condition) {
  for (const double end = now_s() + 60; now_s() < end; sleep_s(0.01)) {
    if (condition()) return true;
  }
  return false;
}

}  // namespace matdyno::testing
