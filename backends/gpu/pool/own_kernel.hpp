#pragma once

#include <memory>
#include <string>

#include "backends/gpu/device/gpu_device.hpp"
#include "backends/gpu/pool/launcher.hpp"
#include "ops/pool/worker/backend.hpp"

namespace matdyno::gpu {

/// `PoolBackend::own_kernel` for CUDA and HIP.
inline PoolKernel own_pool_kernel(const PoolProblem& problem, const std::string& variant,
                                  GpuDevice& device) {
  const PoolLauncher launcher(problem, variant, device.info().units);
  const std::size_t bytes = launcher.workspace_bytes();
  const auto workspace = bytes > 0 ? std::make_shared<const Workspace>(device, bytes) : nullptr;
  return {.launch =
              [=, stream = device.stream()](const PoolOperands& operands) {
                launcher.launch(operands, workspace ? workspace->get() : nullptr, stream);
              },
          .details = {{"variant", variant}},
          .summing_depth = launcher.summing_depth(),
          .workspace = workspace.get()};
}

}  // namespace matdyno::gpu
