#include "backends/hip/sensors/smi.hpp"
#include "matdyno/error.hpp"

#ifdef MATDYNO_HAS_ROCM_SMI

#include <rocm_smi/rocm_smi.h>

#include "backends/hip/driver/library.hpp"

namespace matdyno::hip {
namespace {

class RocmSmi final : public Smi {
 public:
  RocmSmi(const SharedLibrary& library, std::uint32_t index)
      : index_(index),
        power_(library.find<Power>("rsmi_dev_power_get")),
        average_power_(library.find<AveragePower>("rsmi_dev_power_ave_get")),
        energy_(MATDYNO_SYMBOL(library, rsmi_dev_energy_count_get)),
        metrics_(MATDYNO_SYMBOL(library, rsmi_dev_gpu_metrics_info_get)) {}

  [[nodiscard]] std::optional<double> power_w() const override {
    std::uint64_t microwatts = 0;
    int kind = 0;
    const bool read = power_ != nullptr
                          ? power_(index_, &microwatts, &kind) == RSMI_STATUS_SUCCESS
                          : average_power_ != nullptr &&
                                average_power_(index_, 0, &microwatts) == RSMI_STATUS_SUCCESS;
    const double watts = 1e-6 * static_cast<double>(microwatts);
    return read && watts > 0 && watts < most_watts ? std::optional(watts) : std::nullopt;
  }

  [[nodiscard]] std::optional<double> energy_j() const override {
    return read_energy_j(energy_, index_);
  }

  [[nodiscard]] ChipState state() const override {
    WithRoom<rsmi_gpu_metrics_t> table{};
    return metrics_(index_, &table) == RSMI_STATUS_SUCCESS ? state_from(table) : ChipState{};
  }

 private:
  // ROCm 6 added the first, which the MI300 needs, and deprecated the second.
  using Power = rsmi_status_t(std::uint32_t, std::uint64_t*, int*);
  using AveragePower = rsmi_status_t(std::uint32_t, std::uint32_t, std::uint64_t*);

  std::uint32_t index_;
  Power* power_;
  AveragePower* average_power_;
  decltype(&rsmi_dev_energy_count_get) energy_;
  decltype(&rsmi_dev_gpu_metrics_info_get) metrics_;
};

}  // namespace

std::unique_ptr<Smi> open_rocm_smi(std::uint64_t id) {
  constexpr std::uint64_t without_partition = 0xFFFF'FFFF'0000'FFF8;
  const SharedLibrary library = load_rocm_library("librocm_smi64.so");
  std::uint32_t count = 0;
  if (MATDYNO_SYMBOL(library, rsmi_init)(0) != RSMI_STATUS_SUCCESS ||
      MATDYNO_SYMBOL(library, rsmi_num_monitor_devices)(&count) != RSMI_STATUS_SUCCESS)
    throw Unsupported("it does not start; see what rocm-smi says");
  for (std::uint32_t index = 0; index < count; ++index) {
    std::uint64_t listed = 0;
    if (MATDYNO_SYMBOL(library, rsmi_dev_pci_id_get)(index, &listed) == RSMI_STATUS_SUCCESS &&
        (listed & without_partition) == id)
      return std::make_unique<RocmSmi>(library, index);
  }
  return nullptr;
}

}  // namespace matdyno::hip

#else

std::unique_ptr<matdyno::hip::Smi> matdyno::hip::open_rocm_smi(std::uint64_t /*id*/) {
  throw Unsupported("matdyno was built without its headers");
}

#endif
