#include "backends/cpu/numerics/cpu_numerics.hpp"

#include "backends/cpu/numerics/amx_unit.hpp"
#include "backends/cpu/probes/instructions.hpp"

namespace matdyno::cpu {
namespace {

class CpuNumerics final : public NumericsBackend {
 public:
  [[nodiscard]] std::string arch() const override { return "amx"; }

  [[nodiscard]] std::vector<UnitRow> units() const override {
    std::vector<UnitRow> units;
    for (const Instruction& instruction : list_instructions(nullptr)) {
      if (instruction.pipe != Pipe::matrix) continue;
      UnitRow& unit = units.emplace_back(UnitRow{.instruction = instruction});
      if (const auto signature = amx_signature(instruction.name)) {
        unit.signature = *signature;
      } else {
        unit.instruction.unsupported = "of a CPU's matrix instructions, only AMX's are examined";
      }
    }
    return units;
  }

  std::unique_ptr<numerics::Unit> open(std::size_t index) override {
    return amx_unit(units().at(index).instruction.name);
  }
};

}  // namespace

std::unique_ptr<NumericsBackend> make_numerics_backend() { return std::make_unique<CpuNumerics>(); }

}  // namespace matdyno::cpu
