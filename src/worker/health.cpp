#include "worker/health.hpp"

#include <array>

namespace matdyno {

void probe_health(Device& device) {
  constexpr Fill fill{.seed = 1};
  std::array<double, 512> values{};
  const Buffer buffer = device.allocate(sizeof values);
  device.fill(buffer.get(), Type::fp64, values.size(), fill);
  device.download(values.data(), buffer.get(), sizeof values);
  for (std::int64_t index = 0; const double value : values) {
    if (value != fill_value(fill, Type::fp64, index++)) {
      throw DeviceError("the health probe got wrong data back");
    }
  }
}

}  // namespace matdyno
