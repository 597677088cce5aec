#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace matdyno::intel {

/// One card through Level Zero's Sysman, which is loaded at run time. It only reads, and gives
/// nothing for what the driver does not offer or permit.
class Sysman {
 public:
  virtual ~Sysman() = default;

  /// 1 for a card that is not divided.
  [[nodiscard]] virtual int tiles() const = 0;
  /// Of the whole card.
  [[nodiscard]] virtual std::optional<double> energy_j() const = 0;
  /// Of the fastest tile.
  [[nodiscard]] virtual std::optional<double> clock_hz() const = 0;
  /// Of the hottest sensor.
  [[nodiscard]] virtual std::optional<double> temperature_c() const = 0;
  [[nodiscard]] virtual std::optional<std::vector<std::string>> throttle_reasons() const = 0;
  [[nodiscard]] virtual int compute_processes() const = 0;
  /// See `HealthBackend`.
  [[nodiscard]] virtual std::map<std::string, double> health() const = 0;
};

/// `pci_address` is as in "0000:3a:00.0". Throws `Unsupported` with the cause.
std::unique_ptr<Sysman> open_sysman(const std::string& pci_address);

}  // namespace matdyno::intel
