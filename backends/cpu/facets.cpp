#include "backends/cpu/cpu_device.hpp"
#include "backends/cpu/gemm/cpu_gemm.hpp"
#include "backends/cpu/mem/cpu_memory.hpp"
#include "backends/cpu/numerics/cpu_numerics.hpp"
#include "backends/cpu/pool/pool_backend.hpp"
#include "backends/cpu/power/rapl.hpp"
#include "backends/cpu/probes/instructions.hpp"

namespace matdyno::cpu {

void CpuDevice::provide_facets() {
  provide<Sensor>([this] { return open_rapl(team_.cpus()); });
  provide<GemmBackend>([this] { return make_gemm_backend(team_); });
  provide<InstructionFacet>([this] { return make_instruction_facet(team_, chip_, clock_report_); });
  provide<MemoryBackend>([this] { return make_memory_backend(team_, topology_); });
  provide<NumericsBackend>(make_numerics_backend);
  provide<PoolBackend>([this] { return make_pool_backend(team_); });
}

}  // namespace matdyno::cpu
