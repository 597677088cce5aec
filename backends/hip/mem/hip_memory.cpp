#include "backends/hip/mem/hip_memory.hpp"

#include <fmt/format.h>

#include <bit>

#include "backends/gpu/mem/instruction_probe.hpp"
#include "backends/hip/instr/hip_instructions.hpp"
#include "backends/hip/instr/probe_source.hpp"
#include "backends/hip/isa/disassembly.hpp"
#include "backends/hip/isa/limits.hpp"
#include "data/amd_mem_primitives.hpp"

namespace matdyno::hip {
namespace {

// A tile of 8 KiB fits the smallest L1 twice, and eight of them in flight on each CU fill HBM.
constexpr int set_threads = 512;
constexpr int bank_row_bytes = 128;  // 32 banks of 4 bytes. gfx950 has 64.

int width_of(const MemoryRow& row, const Target& target) {
  return static_cast<int>(row.bytes) / target.lanes();
}

MemoryRow lds_row(const Target& target, bool is_store, int width) {
  const char* verb = target.is_rdna() ? (is_store ? "store" : "load") : is_store ? "write" : "read";
  return {.name = fmt::format("ds_{}_b{}", verb, 8 * width),
          .family = "lds",
          .bytes = static_cast<double>(width * target.lanes()),
          .limit = static_cast<double>(lds_bytes_per_cycle(target)),
          .most_ways = bank_row_bytes / width,
          .is_waited_for = !is_store,
          .in_main_job = !is_store && width == 4};
}

std::string opcode_of(MemoryTest test, const Target& target) {
  if (test == MemoryTest::latency)
    return target.is_rdna() ? "global_load_b64" : "global_load_dwordx2";
  return fmt::format("global_{}_{}", test == MemoryTest::read ? "load" : "store",
                     target.is_rdna() ? "b128" : "dwordx4");
}

class HipProbes final : public gpu::mem::MemoryProbes {
 public:
  explicit HipProbes(Target target) : target_(std::move(target)) {}

  [[nodiscard]] std::vector<MemoryRow> rows() const override {
    auto rows =
        gpu::mem::set_rows(gpu::mem::SetGeometry{set_threads}.tile_bytes(), target_.unit_name());
    for (const bool is_store : {false, true}) {
      for (const int width : {4, 8, 16}) rows.push_back(lds_row(target_, is_store, width));
    }
    return rows;
  }

  [[nodiscard]] gpu::ProbeKernel kernel(const MemoryRow& row, int ilp) const override {
    const std::string name = fmt::format("mem_{}_ilp{}", row.name, ilp);
    const int rounds = ilp <= 2 ? 64 : 16;
    gpu::ProbeKernel kernel = with(gpu::mem::shared_kernels_source(), name, row.name, rounds, ilp);
    kernel.text = fmt::format(R"(
extern "C" __global__ void {}(const InstructionArguments arguments) {{
  {}<LdsAccess<{}, {}>, {}, {}>(arguments);
}}
)",
                              name, row.is_waited_for ? "chase_loads" : "repeat_stores",
                              width_of(row, target_) / 4, !row.is_waited_for, ilp, rounds);
    return kernel;
  }

  [[nodiscard]] gpu::ProbeKernel kernel(gpu::mem::SetKernel which) const override {
    return with(gpu::mem::set_kernels_source(), which.name(), opcode_of(which.test, target_),
                which.rounds(), 1);
  }

 private:
  [[nodiscard]] gpu::ProbeKernel with(std::string_view kernels, const std::string& name,
                                      const std::string& opcode, int rounds, int ilp) const {
    return {.name = name,
            .prelude = fmt::format("{}\n{}\nconstexpr unsigned set_threads = {};\n\n{}\n{}",
                                   common_prelude(target_.generation, target_.lanes()),
                                   gpu::mem::mem_arguments_source(), set_threads,
                                   data::amd_mem_primitives, kernels),
            .rounds = rounds,
            .lanes = target_.lanes(),
            .judge = [opcode, count = rounds * ilp](const gpu::KernelCode& code) {
              require_loop(code, opcode, count);
              return ProbeCode{Lowering::native, code.loop};
            }};
  }

  Target target_;
};

class HipMemory final : public gpu::mem::GpuMemory {
 public:
  HipMemory(gpu::Jit jit, const Target& target, gpu::mem::SetGeometry sets)
      : GpuMemory(std::move(jit), make_memory_probes(target), sets), target_(target) {}

  [[nodiscard]] std::vector<CacheReach> caches() const override {
    return caches_of(rig().device.info(), target_);
  }

  [[nodiscard]] SweepDefaults sweep_defaults(const MemoryRow& row) const override {
    return row.test == MemoryTest::instruction ? sweep_defaults_for(target_)
                                               : GpuMemory::sweep_defaults(row);
  }

  std::unique_ptr<Probe> load_instruction(const MemoryRow& row, AccessShape shape,
                                          std::uint64_t seed) override {
    return make_access_probe(rig(), load(row, shape), pattern_of(row, target_, shape.ways), shape,
                             seed);
  }

 private:
  Target target_;
};

}  // namespace

std::unique_ptr<gpu::mem::MemoryProbes> make_memory_probes(const Target& target) {
  return std::make_unique<HipProbes>(target);
}

gpu::mem::AccessPattern pattern_of(const MemoryRow& row, const Target& target, int ways) {
  if (!std::has_single_bit(static_cast<unsigned>(ways)))
    throw Unsupported("a stride gives conflicts of 1, 2, 4, 8, 16 or 32 ways");
  const int width = width_of(row, target);
  return {.lanes = target.lanes(),
          .registers = width / 4,
          .is_store = !row.is_waited_for,
          .tile_bytes = target.lanes() * bank_row_bytes,
          .lane_offset = [stride = width * ways](int lane) { return lane * stride; }};
}

// A WGP has two L1s. Four times one of them is too much for either to hold.
gpu::mem::SetGeometry geometry_of(const DeviceInfo& device, const Target& target) {
  const std::int64_t l1 = l1_bytes(target);
  return {.threads = set_threads,
          .l1_bytes = l1,
          .divided_from_bytes = device.units * l1 * (target.is_rdna() ? 4 : 2),
          .l2_bytes = device.caches.front().bytes / 3};
}

// Each die of an MI300 has an L2 of its own. The sets that stand for L2 are read whole by every
// unit, and so must fit in one.
std::vector<CacheReach> caches_of(const DeviceInfo& device, const Target& target) {
  std::vector<CacheReach> caches{{"L1", l1_bytes(target), l1_bytes(target)}};
  for (const CacheLevel& level : device.caches)
    caches.push_back({level.name, level.bytes, level.bytes});
  return caches;
}

std::unique_ptr<MemoryBackend> make_memory_backend(gpu::Jit jit, const Target& target) {
  const auto sets = geometry_of(jit.driver->device().info(), target);
  return std::make_unique<HipMemory>(std::move(jit), target, sets);
}

}  // namespace matdyno::hip
