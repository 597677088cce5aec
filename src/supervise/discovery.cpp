#include "supervise/discovery.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <functional>

#include "base/text.hpp"
#include "energy/sensor.hpp"
#include "matdyno/error.hpp"
#include "supervise/worker_command.hpp"
#include "supervise/worker_process.hpp"

namespace matdyno {
namespace {

constexpr int amd_vendor = 0x1002;
constexpr int intel_vendor = 0x8086;
/// Where every Intel processor has its own graphics, which need no back end.
constexpr std::string_view intel_integrated_address = "0000:00:02.0";
constexpr const char* sycl_selector = "ONEAPI_DEVICE_SELECTOR";

/// By PCI device id: MI100; MI200; then Radeon RX 7000, MI300 and later. Older cards, and the
/// graphics inside a Ryzen, leave the CPU as the default.
bool is_amd_matrix_gpu(int id) {
  return (id >= 0x7388 && id <= 0x7390) || (id >= 0x7408 && id <= 0x7410) ||
         (id >= 0x7440 && id <= 0x75FF);
}

struct KnownBackend {
  const char* name;
  int pci_vendor = 0;
  /// With which a user or scheduler hides devices.
  std::array<const char*, 3> visibility_variables{};
};

constexpr std::array known_backends{
    KnownBackend{"cuda", 0x10DE, {"CUDA_VISIBLE_DEVICES"}},
    KnownBackend{
        "hip", amd_vendor, {"HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}},
    KnownBackend{"sycl", intel_vendor, {sycl_selector, "ZE_AFFINITY_MASK"}},
    KnownBackend{"cpu"},
};

bool is_installed_in_machine(const KnownBackend& backend) {
  const auto is_set = [](const char* name) {
    return name != nullptr && std::getenv(name) != nullptr;
  };
  return backend.pci_vendor != 0 && std::ranges::none_of(backend.visibility_variables, is_set) &&
         has_pci_gpu("/sys/bus/pci/devices", backend.pci_vendor);
}

std::vector<DeviceInfo> ask_for_devices(const std::string& backend, double timeout_s) {
  constexpr int loader_failed = 127;
  // One install may serve machines with and without a vendor's runtime. The loader's complaint is
  // then a reason, and not for every command to print.
  const CapturedOutput errors;
  const auto pass_on = [&] { fmt::print(stderr, "{}", errors.text()); };
  try {
    const Json devices =
        WorkerProcess(backend, errors.descriptor()).call({{"op", "discover"}}, timeout_s);
    pass_on();
    return devices;
  } catch (const std::exception& error) {
    const auto* lost = dynamic_cast<const WorkerLost*>(&error);
    if (lost != nullptr && lost->status.code == loader_failed)
      throw Unsupported("its worker cannot start, as " + missing_runtime(backend, errors.text()));
    pass_on();
    throw;
  }
}

/// What the build left in the place of a worker: `failed` if its toolchain was there, else
/// `absent`.
std::string note_on(const std::string& backend, std::string_view kind) {
  std::string line;
  std::getline(std::ifstream(fmt::format("{}.{}", worker_path(backend).string(), kind)), line);
  return line;
}

std::string why_not_built(const std::string& backend) {
  const std::string note = note_on(backend, "failed") + note_on(backend, "absent");
  if (!note.empty()) return "this back end was not built, because " + note;
  return "this back end was not built: there is no " + worker_path(backend).string();
}

/// SYCL also shows the CPU, which is then measured only when the user names it.
enum class CpuViaGpuBackend : std::uint8_t { shown, hidden };

BackendState discover(const KnownBackend& backend, double timeout_s,
                      CpuViaGpuBackend cpu = CpuViaGpuBackend::shown) {
  BackendState state{.name = backend.name};
  try {
    if (!exists(worker_path(state.name))) {
      throw Unsupported(why_not_built(state.name));
    }
    state.devices = ask_for_devices(state.name, timeout_s);
    if (state.devices.empty()) throw Unsupported("no device was found");
    if (cpu == CpuViaGpuBackend::hidden && backend.pci_vendor != 0) {
      std::erase_if(state.devices, std::mem_fn(&DeviceInfo::is_cpu));
      if (state.devices.empty()) throw Unsupported("its drivers show only the CPU");
    }
  } catch (const Unsupported& error) {
    state.broken = is_installed_in_machine(backend);
    state.reason =
        fmt::format("{}{}", state.broken ? "a GPU is on the PCI bus, but " : "", error.what());
  } catch (const std::exception& error) {
    state.broken = true;
    state.reason = error.what();
  }
  return state;
}

[[noreturn]] void refuse_unusable(const BackendState& backend) {
  throw NoDevice(
      fmt::format("{} cannot be used: {}{}", backend.name, backend.reason,
                  backend.name == "cpu" ? "" : ". To measure the CPU, add --device cpu"));
}

DeviceInfo default_device(double timeout_s) {
  const bool is_selected = std::getenv(sycl_selector) != nullptr;
  BackendState state;
  for (const auto& backend : known_backends) {
    state = discover(backend, timeout_s,
                     is_selected ? CpuViaGpuBackend::shown : CpuViaGpuBackend::hidden);
    if (!state.devices.empty()) return state.devices.front();
    if (state.broken) break;
    // Not every GPU shows on the PCI bus, so a user may have expected this one.
    if (!note_on(state.name, "failed").empty())
      fmt::print(stderr, "matdyno: passing over {}: {}\n", state.name, printable(state.reason));
  }
  refuse_unusable(state);
}

/// Discovers each back end at most once, and only when a name needs it.
class DeviceFinder {
 public:
  explicit DeviceFinder(double timeout_s) : timeout_s_(timeout_s) {}

  DeviceInfo find(const std::string& name) {
    const auto is_named = [&](const KnownBackend& backend) {
      return backend.name == backend_of(name);
    };
    const bool names_backend = std::ranges::any_of(known_backends, is_named);
    std::vector<std::string> ids;
    std::vector<DeviceInfo> begun;
    for (const auto& backend : known_backends) {
      if (names_backend && !is_named(backend)) continue;
      const BackendState& state = state_of(backend);
      if (names_backend && state.devices.empty()) refuse_unusable(state);
      for (const auto& device : state.devices) {
        if (matches(device, name)) return device;
        if (begins_uuid(device, name)) begun.push_back(device);
        ids.push_back(device.id);
      }
    }
    if (begun.size() == 1) return begun.front();
    if (!begun.empty()) {
      throw InputError(fmt::format("'{}' begins the UUIDs of both {} and {}; give more of it", name,
                                   begun[0].id, begun[1].id));
    }
    throw InputError(
        fmt::format("unknown device '{}'; choose from {}, a UUID, or all", name, join(ids, ", ")));
  }

 private:
  static bool matches(const DeviceInfo& device, const std::string& name) {
    const std::string uuid = lower(device.uuid);
    return name == device.id || name + ":0" == device.id ||
           (!uuid.empty() && (name == uuid || "gpu-" + name == uuid || "mig-" + name == uuid));
  }

  static bool begins_uuid(const DeviceInfo& device, const std::string& name) {
    // Fewer digits alone are more likely meant as a device's number.
    constexpr std::size_t fewest_digits = 3;
    const std::string uuid = lower(device.uuid);
    const std::size_t digits = uuid.starts_with("gpu-") || uuid.starts_with("mig-") ? 4 : 0;
    return (digits > 0 && name.size() > digits && uuid.starts_with(name)) ||
           (name.size() >= fewest_digits && uuid.substr(digits).starts_with(name));
  }

  const BackendState& state_of(const KnownBackend& backend) {
    const auto found = std::ranges::find(states_, backend.name, &BackendState::name);
    return found != states_.end() ? *found : states_.emplace_back(discover(backend, timeout_s_));
  }

  double timeout_s_;
  std::vector<BackendState> states_;
};

}  // namespace

std::string absence_text(const BackendState& backend) {
  return fmt::format("{}: {}: {}\n", backend.name, backend.broken ? "unusable" : "no device",
                     printable(backend.reason));
}

void to_json(Json& json, const BackendState& backend) {
  json = {{"backend", backend.name}, {"unusable", backend.broken}, {"reason", backend.reason}};
}

void from_json(const Json& json, BackendState& backend) {
  backend = {
      .name = json.at("backend"), .reason = json.at("reason"), .broken = json.at("unusable")};
}

std::vector<BackendState> discover_backends(double timeout_s) {
  std::vector<BackendState> states(known_backends.size());
  std::ranges::transform(known_backends, states.begin(),
                         [&](const auto& backend) { return discover(backend, timeout_s); });
  return states;
}

std::string backend_of(const std::string& id) { return id.substr(0, id.find(':')); }

Selection select_devices(const std::string& wanted, double timeout_s) {
  const std::string names = lower(trim(wanted));
  if (names.empty()) return {{default_device(timeout_s)}};

  Selection selection;
  if (names == "all" || names == "gpus") {
    std::vector<std::string> reasons;
    for (const auto& backend : known_backends) {
      if (names == "gpus" && backend.pci_vendor == 0) continue;
      const BackendState state = discover(backend, timeout_s, CpuViaGpuBackend::hidden);
      reasons.push_back(fmt::format("{}: {}", state.name, state.reason));
      selection.devices.insert(selection.devices.end(), state.devices.begin(), state.devices.end());
      if (state.broken) selection.broken.push_back(state);
    }
    if (selection.devices.empty())
      throw NoDevice(fmt::format("there is no usable device ({})", join(reasons, "; ")));
    return selection;
  }
  DeviceFinder finder(timeout_s);
  for (const auto name : split(names, ',')) {
    DeviceInfo device = finder.find(std::string(trim(name)));
    if (std::ranges::count(selection.devices, device.id, &DeviceInfo::id) == 0) {
      selection.devices.push_back(std::move(device));
    }
  }
  return selection;
}

std::vector<DeviceInfo> with_sensor_mates(const DeviceInfo& device, double timeout_s) {
  const std::string sensor = device.properties.value(shared_sensor_property, "");
  if (sensor.empty()) return {device};
  std::vector<DeviceInfo> devices =
      WorkerProcess(backend_of(device.id)).call({{"op", "discover"}}, timeout_s);
  std::erase_if(devices, [&](const DeviceInfo& other) {
    return other.properties.value(shared_sensor_property, "") != sensor;
  });
  return devices;
}

bool has_pci_gpu(const std::filesystem::path& pci_devices, int vendor) {
  constexpr int display_class = 0x03;
  constexpr int accelerator_class = 0x12;
  const auto read_hex = [](const std::filesystem::path& file) {
    int value = 0;
    std::ifstream(file) >> std::hex >> value;
    return value;
  };
  std::error_code no_bus;
  for (const auto& device : std::filesystem::directory_iterator(pci_devices, no_bus)) {
    if (read_hex(device.path() / "vendor") != vendor) continue;
    if (vendor == intel_vendor && device.path().filename() == intel_integrated_address) continue;
    const int kind = read_hex(device.path() / "class") >> 16;
    if (vendor == amd_vendor ? (kind == display_class || kind == accelerator_class) &&
                                   is_amd_matrix_gpu(read_hex(device.path() / "device"))
                             : kind == display_class) {
      return true;
    }
  }
  return false;
}

}  // namespace matdyno
