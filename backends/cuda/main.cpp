#include "backends/cuda/device/describe.hpp"
#include "backends/cuda/device/nvml_sensor.hpp"
#include "backends/cuda/worker/open.hpp"
#include "worker/sensor_service.hpp"
#include "worker/worker.hpp"

int main() {
  using namespace matdyno::cuda;
  return matdyno::serve({.discover = discover,
                         .open = open_device,
                         .services = matdyno::gpu::with_inspection(
                             inspect, {{"sensor", matdyno::sensor_service(open_nvml_sensor)}})});
}
