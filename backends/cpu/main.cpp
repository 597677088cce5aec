#include "backends/cpu/cpu_device.hpp"
#include "backends/cpu/mem/cpu_memory.hpp"
#include "backends/cpu/probes/services.hpp"
#include "worker/worker.hpp"

int main() {
  using matdyno::cpu::CpuDevice;
  return matdyno::serve({
      .discover = [] { return std::vector{CpuDevice().info()}; },
      .open = [](const std::string& /*id*/) { return std::make_unique<CpuDevice>(); },
      .services = {{"instructions", matdyno::cpu::instructions_service},
                   {"memory_probes", matdyno::cpu::memory_probes_service},
                   {"asm", matdyno::cpu::asm_service}},
  });
}
