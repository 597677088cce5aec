#pragma once

#include <vector>

#include "backends/gpu/device/gpu_device.hpp"
#include "suites/gemm/backend.hpp"

namespace matdyno::gpu {

/// The part of a GEMM back end that has nothing to do with its kernels.
class CheckingBackend : public GemmBackend {
 public:
  explicit CheckingBackend(GpuDevice& device);

  GemmTally check(const GemmProblem& problem, const GemmOperands& operands,
                  const GemmTolerance& tolerance) override;

  void* stream() override { return device_.stream(); }

 private:
  GpuDevice& device_;
  std::vector<GemmTally> tallies_;
  Buffer device_tallies_;
};

}  // namespace matdyno::gpu
