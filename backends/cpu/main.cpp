#include "backends/cpu/cpu_device.hpp"
#include "backends/cpu/mem/cpu_memory.hpp"
#include "backends/cpu/power/rapl.hpp"
#include "backends/cpu/probes/services.hpp"
#include "worker/sensor_service.hpp"
#include "worker/worker.hpp"

int main() {
  using matdyno::cpu::CpuDevice;
  const auto open_sensor = [](const matdyno::DeviceInfo& /*cpu*/) {
    return matdyno::cpu::open_rapl(matdyno::cpu::read_topology().core_cpus);
  };
  return matdyno::serve({
      .discover = [] { return std::vector{CpuDevice().info()}; },
      .open = [](const std::string& /*id*/) { return std::make_unique<CpuDevice>(); },
      .services = {{"instructions", matdyno::cpu::instructions_service},
                   {"sensor", matdyno::sensor_service(open_sensor)},
                   {"memory_probes", matdyno::cpu::memory_probes_service},
                   {"asm", matdyno::cpu::asm_service}},
  });
}
