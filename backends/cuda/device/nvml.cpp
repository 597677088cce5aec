#include "backends/cuda/device/nvml.hpp"

#include <nvml.h>

#include <array>
#include <climits>
#include <limits>

#include "energy/sensor.hpp"
#include "matdyno/error.hpp"

// An older driver lacks some functions, which is like a reading that it does not offer.
#define NVML_SUCCEEDS(function, ...) \
  succeeds(library_.find<decltype(::function)>(MATDYNO_EXPANDED_STRING(function)), __VA_ARGS__)

namespace matdyno::cuda {
namespace {

template <typename Function, typename... Arguments>
bool succeeds(Function* function, Arguments... arguments) {
  return function != nullptr && function(arguments...) == NVML_SUCCESS;
}

// Idling and the clocks that a user set are left out: they are no throttling.
constexpr std::array<std::pair<unsigned long long, const char*>, 6> reason_names{{
    {nvmlClocksEventReasonSwPowerCap, "power_cap"},
    {nvmlClocksThrottleReasonHwSlowdown, "hardware_slowdown"},
    {nvmlClocksEventReasonSyncBoost, "sync_boost"},
    {nvmlClocksEventReasonSwThermalSlowdown, "software_thermal"},
    {nvmlClocksThrottleReasonHwThermalSlowdown, "hardware_thermal"},
    {nvmlClocksThrottleReasonHwPowerBrakeSlowdown, "power_brake"},
}};

}  // namespace

Nvml::Nvml(const std::string& uuid) : library_({"libnvidia-ml.so.1"}) {
  if (!NVML_SUCCEEDS(nvmlInitWithFlags, 0U))
    throw Unsupported("NVML does not start; see what nvidia-smi says");
  if (!NVML_SUCCEEDS(nvmlDeviceGetHandleByUUID, uuid.c_str(), &handle_)) {
    throw Unsupported("NVML does not know " + uuid);
  }
  if (!NVML_SUCCEEDS(nvmlDeviceGetDeviceHandleFromMigDeviceHandle, handle_, &card_))
    card_ = handle_;
}

std::optional<Nvml> Nvml::open(const std::string& uuid) {
  try {
    return Nvml(uuid);
  } catch (const Unsupported&) {
    return std::nullopt;
  }
}

std::optional<std::string> Nvml::driver_version() const {
  std::array<char, NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE> version{};
  if (!NVML_SUCCEEDS(nvmlSystemGetDriverVersion, version.data(), version.size()))
    return std::nullopt;
  return version.data();
}

std::optional<double> Nvml::power_limit_w() const {
  unsigned milliwatts = 0;
  if (!NVML_SUCCEEDS(nvmlDeviceGetEnforcedPowerLimit, card_, &milliwatts)) return std::nullopt;
  return unless_marker(milliwatts, 1e-3);
}

std::optional<double> Nvml::instant_power_w() const {
  nvmlFieldValue_t field{.fieldId = NVML_FI_DEV_POWER_INSTANT};
  if (!NVML_SUCCEEDS(nvmlDeviceGetFieldValues, card_, 1, &field) ||
      field.nvmlReturn != NVML_SUCCESS)
    return std::nullopt;
  return unless_marker(field.value.uiVal, 1e-3);
}

std::optional<double> Nvml::power_usage_w() const {
  unsigned milliwatts = 0;
  if (!NVML_SUCCEEDS(nvmlDeviceGetPowerUsage, card_, &milliwatts)) return std::nullopt;
  return unless_marker(milliwatts, 1e-3);
}

std::optional<double> Nvml::energy_j() const {
  unsigned long long millijoules = 0;
  if (!NVML_SUCCEEDS(nvmlDeviceGetTotalEnergyConsumption, card_, &millijoules)) return std::nullopt;
  return unless_marker(millijoules, 1e-3);
}

std::optional<double> Nvml::clock_hz() const {
  unsigned megahertz = 0;
  if (!NVML_SUCCEEDS(nvmlDeviceGetClockInfo, card_, NVML_CLOCK_SM, &megahertz)) return std::nullopt;
  return unless_marker(megahertz, 1e6);
}

std::optional<double> Nvml::temperature_c() const {
  // Declared here because CUDA 13 deprecates it, while older drivers lack its successor.
  using Read = nvmlReturn_t(nvmlDevice_t, nvmlTemperatureSensors_t, unsigned*);
  unsigned celsius = 0;
  if (!succeeds(library_.find<Read>("nvmlDeviceGetTemperature"), card_, NVML_TEMPERATURE_GPU,
                &celsius))
    return std::nullopt;
  return unless_marker(celsius, 1);
}

std::optional<std::vector<std::string>> Nvml::throttle_reasons() const {
  unsigned long long bits = 0;
  if (!NVML_SUCCEEDS(nvmlDeviceGetCurrentClocksEventReasons, card_, &bits) || bits == ULLONG_MAX)
    return std::nullopt;
  std::vector<std::string> reasons;
  for (const auto& [bit, name] : reason_names) {
    if ((bits & bit) != 0) reasons.emplace_back(name);
  }
  return reasons;
}

std::map<std::string, double> Nvml::health() const {
  std::map<std::string, double> figures;
  const auto note = [&](const char* name, auto value, double scale = 1) {
    if (value != std::numeric_limits<decltype(value)>::max()) figures[name] = value * scale;
  };
  for (const auto& [name, kind] : {std::pair{"ecc_uncorrected", NVML_MEMORY_ERROR_TYPE_UNCORRECTED},
                                   {"ecc_corrected", NVML_MEMORY_ERROR_TYPE_CORRECTED}}) {
    unsigned long long errors = 0;
    if (NVML_SUCCEEDS(nvmlDeviceGetTotalEccErrors, card_, kind, NVML_VOLATILE_ECC, &errors))
      note(name, errors);
  }
  unsigned value = 0;
  unsigned pending = 0;
  unsigned failed = 0;
  if (NVML_SUCCEEDS(nvmlDeviceGetRemappedRows, card_, &value, &value, &pending, &failed)) {
    note("row_remaps_pending", pending);
    note("row_remaps_failed", failed);
  }
  if (const auto watts = power_limit_w()) note("power_limit_w", *watts);
  if (NVML_SUCCEEDS(nvmlDeviceGetPowerManagementDefaultLimit, card_, &value))
    note("default_power_limit_w", value, 1e-3);
  if (NVML_SUCCEEDS(nvmlDeviceGetCurrPcieLinkWidth, card_, &value)) note("pcie_lanes", value);
  if (NVML_SUCCEEDS(nvmlDeviceGetMaxPcieLinkWidth, card_, &value)) note("pcie_max_lanes", value);
  return figures;
}

std::optional<int> Nvml::compute_processes() const {
  std::array<nvmlProcessInfo_t, 256> processes{};
  unsigned count = processes.size();
  if (!NVML_SUCCEEDS(nvmlDeviceGetComputeRunningProcesses, handle_, &count, processes.data()))
    return std::nullopt;
  return count;
}

}  // namespace matdyno::cuda
