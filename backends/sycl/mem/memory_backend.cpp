#include "backends/sycl/mem/memory_backend.hpp"

#include <numeric>

#include "backends/sycl/mem/streams.hpp"

namespace matdyno::intel {
namespace {

constexpr int gpu_group_items = 256;
constexpr const char* no_cycles = "a SYCL kernel cannot count cycles";

StreamGrid grid_for(const DeviceFacts& device) {
  // A CPU runs the sub-groups of a work-group one after the other, each through all its passes.
  if (device.is_cpu) return {.groups = device.compute_units, .items = 16, .interleaved = false};
  // Four sub-groups for each vector engine, which every chip holds at once.
  return {.groups = (device.compute_units + 3) / 4, .items = gpu_group_items};
}

class SyclStream final : public Stream {
 public:
  SyclStream(SyclDevice& device, const StreamJob& job)
      : device_(device),
        job_(job),
        grid_(grid_for(device.facts())),
        sums_(std::size_t{1} * grid_.groups * grid_.items),
        device_sums_(device.allocate(std::span(sums_).size_bytes())) {}

  void launch(std::int64_t passes) override {
    launch_stream(device_.queue(), job_, grid_, passes,
                  reinterpret_cast<std::uint64_t*>(device_sums_.get()));
  }

  std::uint64_t sum() override {
    device_.download(sums_.data(), device_sums_.get(), std::span(sums_).size_bytes());
    return std::reduce(sums_.begin(), sums_.end());
  }

 private:
  SyclDevice& device_;
  StreamJob job_;
  StreamGrid grid_;
  std::vector<std::uint64_t> sums_;
  Buffer device_sums_;
};

class SyclMemory final : public MemoryBackend {
 public:
  explicit SyclMemory(SyclDevice& device) : device_(device) {}

  [[nodiscard]] std::vector<MemoryRow> catalogue() const override {
    std::vector<MemoryRow> rows = memory_rows();
    // Smaller sets leave work-groups idle.
    const StreamGrid grid = grid_for(device_.facts());
    for (MemoryRow& row : rows) row.first_bytes = grid.groups * row.granule;
    return rows;
  }

  [[nodiscard]] std::vector<CacheReach> caches() const override {
    const DeviceInfo& info = device_.info();
    if (info.caches.empty()) return {};
    return {{info.caches.back().name, info.caches.back().bytes, info.last_level_cache_bytes}};
  }

  [[nodiscard]] SweepDefaults sweep_defaults(const MemoryRow& /*row*/) const override {
    throw Unsupported(no_cycles);
  }

  std::unique_ptr<Stream> load_stream(const StreamJob& job) override {
    return std::make_unique<SyclStream>(device_, job);
  }

 private:
  SyclDevice& device_;
};

}  // namespace

std::vector<MemoryRow> memory_rows() {
  using enum MemoryTest;
  constexpr std::int64_t granule = gpu_group_items * sizeof(std::uint64_t);
  std::vector rows{set_row(latency, granule), set_row(read, granule), set_row(write, granule),
                   set_row(MemoryTest::copy, granule)};
  rows.front().unsupported = no_cycles;
  return rows;
}

std::unique_ptr<MemoryBackend> make_memory_backend(SyclDevice& device) {
  return std::make_unique<SyclMemory>(device);
}

}  // namespace matdyno::intel
