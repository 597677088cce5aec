#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/file.hpp"

// Programs of the CUDA toolkit (nvdisasm, cuobjdump, ptxas): taken from where the build found them,
// or else from the PATH.

namespace matdyno::cuda {

/// A file that those programs can open. It is in memory, so that neither a full disk nor a
/// read-only one gets in the way.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content = {});

  [[nodiscard]] std::string path() const { return "/dev/fd/" + std::to_string(file_.get()); }

 private:
  Descriptor file_;
};

[[nodiscard]] bool has_toolkit_program(const std::string& name);

/// Returns the program's output. Throws `Unsupported` where the program is missing, and
/// `DeviceError`, with its message, if it fails.
std::string run_toolkit_program(const std::string& name, std::vector<std::string> arguments);

}  // namespace matdyno::cuda
