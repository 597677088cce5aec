#include "backends/hip/sensors/smi.hpp"

namespace matdyno::hip {

constexpr std::uint64_t power_throttlers = 0xFF;
constexpr std::uint64_t current_throttlers = 0xFFULL << 16;
constexpr std::uint64_t heat_throttlers = 0xFFFFULL << 32;

std::optional<std::vector<std::string>> throttle_reasons(const ChipState& before,
                                                         const ChipState& now) {
  if (!now.throttlers && !now.power_throttled) return std::nullopt;
  const std::uint64_t bits = now.throttlers.value_or(0);
  const auto grew = [](std::optional<double> from, std::optional<double> to) {
    return from && to > from;
  };
  std::vector<std::string> reasons;
  if ((bits & power_throttlers) != 0 || grew(before.power_throttled, now.power_throttled))
    reasons.emplace_back("power_cap");
  if ((bits & current_throttlers) != 0) reasons.emplace_back("current_limit");
  if ((bits & heat_throttlers) != 0 || grew(before.heat_throttled, now.heat_throttled))
    reasons.emplace_back("hardware_thermal");
  return reasons;
}

}  // namespace matdyno::hip
