#include "backends/cuda/counters/profiler.hpp"

#include "matdyno/error.hpp"

namespace matdyno::cuda {

std::unique_ptr<CounterFacet> make_profiler(int /*ordinal*/) {
  throw Unsupported(
      "this matdyno was built without CUPTI 12.6 or newer; install cuda-cupti-dev and build again");
}

}  // namespace matdyno::cuda
