#pragma once

#include <stdexcept>

namespace matdyno {

/// The caller's arguments or files are wrong. The program exits with 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A valid request that this device, library or build cannot serve. It does not fail a run.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A call into a driver or vendor library failed.
struct DeviceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace matdyno
