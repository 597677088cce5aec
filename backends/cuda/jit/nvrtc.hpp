#pragma once

#include <string>

#include "backends/cuda/jit/target.hpp"

// NVRTC is loaded at the first call, and needs no GPU. Every function throws `Unsupported` where
// the library is missing, and may be called from several threads.

namespace matdyno::cuda {

struct Compiled {
  std::string ptx;
  std::string cubin;
};

/// Compiles C++17 that includes no header. Throws `Unsupported` for a target that this NVRTC does
/// not know, and `DeviceError` with the compiler's log for source that it rejects.
Compiled compile(const std::string& source, Target target);

/// Such as "13.0".
std::string nvrtc_version();

}  // namespace matdyno::cuda
