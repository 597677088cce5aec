#include "backends/cuda/device/describe.hpp"
#include "backends/cuda/device/nvml_sensor.hpp"
#include "backends/cuda/instr/services.hpp"
#include "backends/cuda/mem/services.hpp"
#include "backends/cuda/worker/open.hpp"
#include "worker/sensor_service.hpp"
#include "worker/worker.hpp"

int main() {
  using namespace matdyno::cuda;
  return matdyno::serve({.discover = discover,
                         .open = open_device,
                         .services = {{"instructions", instructions_service},
                                      {"sensor", matdyno::sensor_service(open_nvml_sensor)},
                                      {"memory_probes", memory_probes_service},
                                      {"asm", asm_with_memory_service}}});
}
