#pragma once

#include <memory>

#include "device/counter_facet.hpp"
#include "device/device.hpp"

namespace matdyno::hip {

/// Needs `attach_rocprofiler` to have been called.
std::unique_ptr<CounterFacet> make_profiler(Device& device);

}  // namespace matdyno::hip
