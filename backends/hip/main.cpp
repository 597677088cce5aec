#include "backends/hip/device/describe.hpp"
#include "backends/hip/worker/open.hpp"
#include "worker/worker.hpp"

int main() {
  using namespace matdyno::hip;
  return matdyno::serve({.discover = discover, .open = open_device});
}
