#include "backends/cuda/mem/cuda_memory.hpp"

#include <map>

#include "backends/cuda/jit/builder.hpp"
#include "backends/cuda/mem/mem_arguments.cuh"
#include "backends/cuda/mem/rig.hpp"

namespace matdyno::cuda::mem {
namespace {

/// One source, compiled in the background and loaded when it is first needed.
class Program {
 public:
  Program(std::string source, Target target)
      : build_(Builder::shared().start(std::move(source), target)) {}

  Kernel kernel(const std::string& name) {
    if (!module_) module_.emplace(build_.get().cubin);
    return module_->kernel(name);
  }

  Loaded load(const Loop& loop) {
    const auto& disassembled = build_.get().kernels;
    Loaded loaded{kernel(loop.kernel), loop};
    if (loaded.kernel.local_bytes() > 0) throw Unsupported("the probe spills registers");
    if (!disassembled.empty()) loaded.code = judge(loop, disassembled.at(loop.kernel));
    loaded.code.registers = loaded.kernel.registers();
    return loaded;
  }

 private:
  std::shared_future<Build> build_;
  std::optional<Module> module_;
};

class CudaMemory final : public MemoryBackend {
 public:
  CudaMemory(Device& device, CUstream_st* stream, Target target)
      : rig_{device, stream}, target_(target) {}

  [[nodiscard]] std::vector<MemoryRow> catalogue() const override {
    auto rows = memory_rows(target_);
    for (MemoryRow& row : rows) {
      if (row.test == MemoryTest::read) row.limit = bank_row_bytes;
      if (row.test != MemoryTest::write && row.test != MemoryTest::copy) continue;
      // Stores go through L1, and a smaller set would leave SMs without a tile.
      row.first_bytes =
          row.on_one_unit ? 2 * rig_.shared_bytes() : rig_.device.info().units * row.granule;
    }
    return rows;
  }

  // CUDA does not tell the size of L1. It is one array with shared memory, and a little larger.
  [[nodiscard]] std::vector<CacheReach> caches() const override {
    const std::int64_t l2 = rig_.device.info().last_level_cache_bytes;
    return {{"L1", rig_.shared_bytes(), rig_.shared_bytes()}, {"L2", l2, l2}};
  }

  // Lines differ in latency beyond L1, so it takes many to make a mean that repeats.
  [[nodiscard]] SweepDefaults sweep_defaults(const MemoryRow& row) const override {
    if (row.test == MemoryTest::latency) return {.run_cycles = 1'500'000, .samples = 3};
    const bool reaches_l2 = find_row(row).is_copy();
    return {.ilp = {1, 2, 3, 4, 5, 6, 7, 8},
            .warps = {1, 2, 4, 8, 16, 32},
            .run_cycles = reaches_l2 ? 200'000.0 : 40'000.0,
            .samples = 3,
            .lengthenings = reaches_l2 ? 0 : 2};
  }

  void prepare(const MemoryRow& row, std::span<const int> ilps) override {
    if (row.test != MemoryTest::instruction) {
      set_program();
    } else if (row.unsupported.empty()) {
      start(find_row(row), {ilps.begin(), ilps.end()});
    }
  }

  std::unique_ptr<Probe> load_instruction(const MemoryRow& memory_row, AccessShape shape,
                                          std::uint64_t seed) override {
    if (shape.warps > 32) throw Unsupported("a block holds at most 32 warps");
    const Row& row = find_row(memory_row);
    start(row, {shape.ilp});
    return make_instruction_probe(
        rig_, programs_.at({&row, shape.ilp})->load(loop_of(row, shape.ilp)), row, shape, seed);
  }

  std::unique_ptr<Probe> load_chase(std::byte* memory, std::int64_t bytes,
                                    std::uint64_t seed) override {
    return make_chase(rig_, set_program().load(loop_of(MemoryTest::latency)),
                      set_program().kernel("mem_link"), {memory, static_cast<std::size_t>(bytes)},
                      seed);
  }

  std::unique_ptr<Stream> load_stream(const StreamJob& job) override {
    const Loop loop =
        shares_whole_set(rig_.device.info(), job) ? read_through_l1() : loop_of(job.test);
    return make_stream(rig_, set_program().load(loop), job);
  }

 private:
  void start(const Row& row, std::vector<int> ilps) {
    std::erase_if(ilps, [&](int ilp) { return programs_.contains({&row, ilp}); });
    if (ilps.empty()) return;
    const auto program = std::make_shared<Program>(instruction_source(row, ilps), target_);
    for (const int ilp : ilps) programs_[{&row, ilp}] = program;
  }

  Program& set_program() {
    if (!set_program_) set_program_.emplace(set_source(), target_);
    return *set_program_;
  }

  Rig rig_;
  Target target_;
  std::map<std::pair<const Row*, int>, std::shared_ptr<Program>> programs_;  // By row and ILP.
  std::optional<Program> set_program_;
};

}  // namespace
}  // namespace matdyno::cuda::mem

std::unique_ptr<matdyno::MemoryBackend> matdyno::cuda::make_memory_backend(Device& device,
                                                                           CUstream_st* stream,
                                                                           Target target) {
  return std::make_unique<mem::CudaMemory>(device, stream, target);
}
