#include "backends/cpu/cpu_device.hpp"
#include "backends/cpu/probes/instructions.hpp"

namespace matdyno::cpu {

void CpuDevice::provide_facets() {
  provide<InstructionFacet>([this] { return make_instruction_facet(team_, chip_); });
}

}  // namespace matdyno::cpu
