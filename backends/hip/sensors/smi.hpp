#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "energy/sensor.hpp"

namespace matdyno::hip {

/// From the firmware's table of metrics.
struct ChipState {
  std::optional<double> clock_hz, temperature_c;
  /// Up to the MI200, and on Radeons: the amdgpu driver's SMU_THROTTLER bits.
  std::optional<std::uint64_t> throttlers;
  /// From the MI300 on: counts that grow while power, or heat, holds the clock down.
  std::optional<double> power_throttled, heat_throttled;
};

/// Why the clock is held down, or has been since `before`.
std::optional<std::vector<std::string>> throttle_reasons(const ChipState& before,
                                                         const ChipState& now);

/// One die, through one of AMD's two management libraries. What cannot be read is absent.
class Smi {
 public:
  virtual ~Smi() = default;
  [[nodiscard]] virtual std::optional<double> power_w() const = 0;
  [[nodiscard]] virtual std::optional<double> energy_j() const = 0;
  [[nodiscard]] virtual ChipState state() const = 0;
};

// Both take a `pci_id`, and return null if the library does not list it. They throw `Unsupported`
// if the library is missing or does not start.
std::unique_ptr<Smi> open_amd_smi(std::uint64_t id);
std::unique_ptr<Smi> open_rocm_smi(std::uint64_t id);

/// The libraries' structures grow from one release to the next, and carry no size.
template <class Reply>
struct WithRoom : Reply {
  std::array<std::byte, 16384> room;
};

/// Both libraries give the firmware's table, with as many fields as their release knows.
template <class Table>
ChipState state_from(const Table& table) {
  ChipState state{.clock_hz = unless_marker(table.current_gfxclk, 1e6),
                  .temperature_c = unless_marker(table.temperature_hotspot, 1)};
  if constexpr (requires { table.indep_throttle_status; }) {
    if (table.indep_throttle_status != UINT64_MAX) state.throttlers = table.indep_throttle_status;
  }
  if constexpr (requires { table.ppt_residency_acc; }) {
    state.power_throttled = unless_marker(table.ppt_residency_acc, 1);
    for (const auto count : {table.prochot_residency_acc, table.socket_thm_residency_acc,
                             table.vr_thm_residency_acc, table.hbm_thm_residency_acc}) {
      if (const auto known = unless_marker(count, 1))
        state.heat_throttled = state.heat_throttled.value_or(0) + *known;
    }
  }
  return state;
}

/// Both libraries count energy in steps of so many microjoules.
template <class Read, class Handle>
std::optional<double> read_energy_j(Read* read, Handle handle) {
  std::uint64_t count = 0;
  std::uint64_t time = 0;
  float step = 0;
  if (read(handle, &count, &step, &time) != 0) return std::nullopt;
  return unless_marker(count, step * 1e-6);
}

}  // namespace matdyno::hip
