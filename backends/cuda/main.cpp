#include "backends/cuda/device/describe.hpp"
#include "backends/cuda/worker/open.hpp"
#include "worker/worker.hpp"

int main() {
  return matdyno::serve({.discover = matdyno::cuda::discover, .open = matdyno::cuda::open_device});
}
