#include "backends/cuda/mem/cuda_memory.hpp"

#include "backends/cuda/mem/copy_probe.hpp"
#include "backends/cuda/mem/model.hpp"
#include "backends/cuda/mem/source.hpp"
#include "backends/gpu/mem/instruction_probe.hpp"

namespace matdyno::cuda {
namespace mem {
namespace {

gpu::ProbeKernel kernel_of(const Loop& loop, std::string prelude, std::string text) {
  return {.name = loop.kernel,
          .prelude = std::move(prelude),
          .text = std::move(text),
          .rounds = loop.rounds,
          .judge = [loop](const KernelCode& code) { return judge(loop, code); }};
}

class CudaProbes final : public gpu::mem::MemoryProbes {
 public:
  explicit CudaProbes(Target target) : target_(target) {}

  [[nodiscard]] std::vector<MemoryRow> rows() const override { return memory_rows(target_); }

  [[nodiscard]] gpu::ProbeKernel kernel(const MemoryRow& instruction, int ilp) const override {
    const Row& row = find_row(instruction);
    return kernel_of(loop_of(row, ilp), instruction_prelude(row), instruction_kernel(row, ilp));
  }

  [[nodiscard]] gpu::ProbeKernel kernel(gpu::mem::SetKernel which) const override {
    return kernel_of(loop_of(which), set_source(), "");
  }

 private:
  Target target_;
};

// CUDA does not tell the size of L1. It is one array with shared memory, and a little larger.
gpu::mem::SetGeometry geometry_of(const DeviceInfo& device) {
  constexpr std::int64_t least_tiles_each = 2;
  return {.threads = set_threads,
          .l1_bytes = device.properties.at("shared_memory_per_sm_bytes"),
          .divided_from_bytes = least_tiles_each * device.units * stream_tile_bytes,
          .l2_bytes = device.last_level_cache_bytes / 3};
}

class CudaMemory final : public gpu::mem::GpuMemory {
 public:
  using GpuMemory::GpuMemory;

  [[nodiscard]] std::vector<MemoryRow> catalogue() const override {
    auto rows = GpuMemory::catalogue();
    for (MemoryRow& row : rows) {
      if (row.test == MemoryTest::read) row.limit = bank_row_bytes;
    }
    return rows;
  }

  [[nodiscard]] std::vector<CacheReach> caches() const override {
    const std::int64_t l1 = rig().sets.l1_bytes;
    const std::int64_t l2 = rig().device.info().last_level_cache_bytes;
    return {{"L1", l1, l1}, {"L2", l2, l2}};
  }

  [[nodiscard]] SweepDefaults sweep_defaults(const MemoryRow& row) const override {
    SweepDefaults defaults = GpuMemory::sweep_defaults(row);
    if (row.test == MemoryTest::instruction && find_row(row).is_copy()) {
      defaults.run_cycles = 200'000;
      defaults.lengthenings = 0;
    }
    return defaults;
  }

  std::unique_ptr<Probe> load_instruction(const MemoryRow& instruction, AccessShape shape,
                                          std::uint64_t seed) override {
    gpu::Loaded loaded = load(instruction, shape);
    const Row& row = find_row(instruction);
    if (row.is_copy()) return make_copy_probe(rig(), std::move(loaded), row, shape, ring_, seed);
    return make_access_probe(rig(), std::move(loaded), pattern_of(row, shape.ways), shape, seed);
  }

 private:
  gpu::mem::Words ring_;
};

}  // namespace
}  // namespace mem

std::unique_ptr<gpu::mem::MemoryProbes> make_memory_probes(Target target) {
  return std::make_unique<mem::CudaProbes>(target);
}

std::unique_ptr<MemoryBackend> make_memory_backend(gpu::Jit jit, Target target) {
  const auto sets = mem::geometry_of(jit.driver->device().info());
  return std::make_unique<mem::CudaMemory>(std::move(jit), make_memory_probes(target), sets);
}

}  // namespace matdyno::cuda
