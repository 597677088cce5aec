#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

// The calls into ROCprofiler-SDK, the library behind rocprofv3.

namespace matdyno::hip {

/// Must come before the process's first call to HIP. Why it failed is left for `open_rocprofiler`.
void attach_rocprofiler();

/// Launches kernels and waits for them.
using FinishedWork = std::function<void()>;

class Rocprofiler {
 public:
  virtual ~Rocprofiler() = default;

  /// In order, derived ones included.
  [[nodiscard]] virtual std::vector<std::string> counters() const = 0;

  /// Each counter's sum over its instances and over the kernels. They must fit one pass.
  virtual std::vector<double> collect(const std::vector<std::string>& counters,
                                      const FinishedWork& work) = 0;
};

/// For the GPU on which `any_kernel` runs. Throws `Unsupported`, with the remedy.
std::unique_ptr<Rocprofiler> open_rocprofiler(const FinishedWork& any_kernel);

}  // namespace matdyno::hip
