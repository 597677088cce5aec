#pragma once

#include <string>
#include <vector>

// Programs of the CUDA toolkit (nvdisasm, cuobjdump): taken from where the build found them, or
// else from the PATH.

namespace matdyno::cuda {

[[nodiscard]] bool has_toolkit_program(const std::string& name);

/// Returns the program's output. Throws `Unsupported` where the program is missing, and
/// `DeviceError`, with its message, if it fails.
std::string run_toolkit_program(const std::string& name, std::vector<std::string> arguments);

}  // namespace matdyno::cuda
