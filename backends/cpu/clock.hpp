#pragma once

#include <vector>

#include "device/device.hpp"

namespace matdyno::cpu {

/// The clock of the core that the calling thread is on, from the time that a chain of dependent
/// integer multiplications takes. It lasts about 5 µs, far less than a core needs to change its
/// clock, so a reading taken straight after a load is the clock under that load.
double read_clock_hz();

/// What a series of readings says. It must not be empty.
Clock infer_clock(std::vector<double> readings_hz);

}  // namespace matdyno::cpu
