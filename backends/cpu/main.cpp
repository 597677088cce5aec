#include "backends/cpu/cpu_device.hpp"
#include "worker/worker.hpp"

int main() {
  using matdyno::cpu::CpuDevice;
  return matdyno::serve({
      .discover = [] { return std::vector{CpuDevice().info()}; },
      .open = [](const std::string& /*id*/) { return std::make_unique<CpuDevice>(); },
  });
}
