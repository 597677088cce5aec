#include "backends/cpu/power/rapl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <map>

#include "matdyno/error.hpp"

namespace matdyno::cpu {
namespace {

using Path = std::filesystem::path;
using Packages = std::map<int, Path>;  // By number, with the folder of one of its CPUs.

std::string read_line(const Path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

std::optional<double> read_number(const Path& file, double scale = 1) {
  std::uint64_t raw = 0;
  if (!(std::ifstream(file) >> raw)) return std::nullopt;
  return unless_marker(raw, scale);
}

std::vector<Path> entries_of(const Path& folder) {
  std::error_code no_folder;
  std::vector<Path> entries(std::filesystem::directory_iterator(folder, no_folder), {});
  std::ranges::sort(entries);
  return entries;
}

/// Whether `label` is `prefix` and the number of one of the packages.
bool names_package(const std::string& label, std::string_view prefix, const Packages& packages) {
  return std::ranges::any_of(packages, [&](const auto& package) {
    const std::string name = fmt::format("{}{}", prefix, package.first);
    return label == name || label.starts_with(name + "-die-");
  });
}

// The other zones are parts of a package, the memory, the whole platform, or a package again
// through "intel-rapl-mmio". AMD's are named "intel-rapl" too.
std::vector<Path> package_zones(const Path& powercap, const Packages& packages) {
  std::vector<Path> zones = entries_of(powercap);
  std::erase_if(zones, [&](const Path& zone) {
    return !zone.filename().string().starts_with("intel-rapl:") ||
           !names_package(read_line(zone / "name"), "package-", packages);
  });
  if (zones.empty()) {
    throw Unsupported(fmt::format(
        "{} has no RAPL package: virtual machines and Arm processors have none, and others need "
        "the kernel module intel_rapl_msr",
        powercap.string()));
  }
  return zones;
}

void require_readable(const Path& counter) {
  if (read_number(counter)) return;
  const bool is_forbidden = !std::ifstream(counter) && errno == EACCES;
  throw Unsupported(fmt::format(
      "{} {}", counter.string(),
      is_forbidden ? "is readable only by root; an administrator can allow it with: chmod a+r "
                     "/sys/class/powercap/intel-rapl:*/energy_uj"
                   : "gives no energy"));
}

std::vector<Path> thermometers(const Path& hwmon, const Packages& packages) {
  std::vector<Path> files;
  for (const Path& chip : entries_of(hwmon)) {
    const std::string driver = read_line(chip / "name");
    if (driver == "k10temp" ||
        (driver == "coretemp" &&
         names_package(read_line(chip / "temp1_label"), "Package id ", packages))) {
      files.push_back(chip / "temp1_input");
    }
  }
  return files;
}

class Rapl final : public Sensor {
 public:
  Rapl(const std::vector<int>& cpus, const Path& sysfs) {
    for (const int cpu : cpus) {
      const Path folder = sysfs / fmt::format("devices/system/cpu/cpu{}", cpu);
      const auto package = read_number(folder / "topology/physical_package_id");
      packages_.emplace(static_cast<int>(package.value_or(0)), folder);
      clocks_.push_back(folder / "cpufreq/scaling_cur_freq");
    }
    for (const Path& zone : package_zones(sysfs / "class/powercap", packages_)) {
      require_readable(counters_.emplace_back(zone / "energy_uj"));
      info_.counter_ranges_j.push_back(read_number(zone / "max_energy_range_uj", 1e-6).value_or(0));
    }
    thermometers_ = thermometers(sysfs / "class/hwmon", packages_);
  }

  [[nodiscard]] SensorInfo info() const override { return info_; }

 private:
  Reading poll(const Wanted& wanted) override {
    Reading reading;
    if (wanted.clock) reading.clock_hz = mean_clock_hz();
    if (wanted.throttling) reading.throttle_reasons = throttling();
    for (const Path& file : wanted.temperature ? thermometers_ : std::vector<Path>())
      reading.temperature_c = std::max(reading.temperature_c, read_number(file, 1e-3));
    // Last, to be nearest to the reading's time.
    for (const Path& file : counters_) reading.counters_j.push_back(read_number(file, 1e-6));
    return reading;
  }

  [[nodiscard]] std::optional<double> mean_clock_hz() const {
    double sum = 0;
    for (const Path& file : clocks_) {
      const auto hz = read_number(file, 1e3);
      if (!hz) return std::nullopt;
      sum += *hz;
    }
    return sum / clocks_.size();
  }

  /// Linux counts the times that an Intel package grew too hot, and shows no other reason.
  std::optional<std::vector<std::string>> throttling() {
    double events = 0;
    for (const auto& [number, cpu] : packages_) {
      const auto count = read_number(cpu / "thermal_throttle/package_throttle_count");
      if (!count) return std::nullopt;
      events += *count;
    }
    std::vector<std::string> reasons;
    if (events > thermal_events_.value_or(events)) reasons.emplace_back("hardware_thermal");
    thermal_events_ = events;
    return reasons;
  }

  SensorInfo info_{.source = "RAPL", .period_s = 1e-3};
  Packages packages_;
  std::vector<Path> counters_, clocks_, thermometers_;
  std::optional<double> thermal_events_;
};

}  // namespace

std::unique_ptr<Sensor> open_rapl(const std::vector<int>& cpus, const Path& sysfs) {
  return std::make_unique<Rapl>(cpus, sysfs);
}

}  // namespace matdyno::cpu
