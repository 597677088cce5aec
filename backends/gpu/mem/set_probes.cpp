#include <fmt/format.h>

#include <algorithm>
#include <numbers>
#include <numeric>

#include "backends/gpu/mem/mem_arguments.cuh"
#include "backends/gpu/mem/rig.hpp"

namespace matdyno::gpu::mem {
namespace {

// A GPU has no prefetcher to outwit, and the golden ratio spreads any stretch of the chain evenly
// over the set.
std::uint64_t stride_for(std::uint64_t lines) {
  auto stride = static_cast<std::uint64_t>(static_cast<double>(lines) / std::numbers::phi);
  while (std::gcd(stride, lines) != 1) ++stride;
  return stride;
}

class Chase final : public TimedProbe {
 public:
  Chase(Rig& rig, Loaded loaded, const Kernel& link, std::span<std::byte> memory,
        std::uint64_t seed)
      : TimedProbe(rig, std::move(loaded), 1, sizeof(std::uint64_t)) {
    constexpr int cache_multiple = 2;
    const DeviceInfo& device = rig.device.info();
    chain_.memory = reinterpret_cast<char*>(memory.data());
    chain_.end = reinterpret_cast<unsigned long long*>(data());
    chain_.spans = span_memory();
    chain_.lines = memory.size() / line_bytes;
    chain_.stride = stride_for(chain_.lines);
    chain_.warm_lines = std::min<std::uint64_t>(
        chain_.lines, cache_multiple * device.last_level_cache_bytes / line_bytes);
    line_ = random_bits(seed, 0) % chain_.lines;
    link.launch({device.units, rig.sets.threads}, chain_);
  }

  // Each run goes on where the last one ended.
  void launch(std::int64_t iterations) override {
    chain_.first_warm_line = after(chain_.lines - chain_.warm_lines);
    chain_.iterations = iterations;
    loaded_.kernel.launch({1, rig_.sets.threads}, chain_);
    line_ = after(iterations * rounds_per_iteration());
  }

  std::string verify() override {
    std::uintptr_t end = 0;
    rig_.device.download(&end, data(), sizeof end);
    const std::uint64_t offset = end - reinterpret_cast<std::uintptr_t>(chain_.memory);
    if (offset == line_ * line_bytes) return "";
    return fmt::format("the chain ended at byte {}, not at {}", offset, line_ * line_bytes);
  }

 private:
  [[nodiscard]] std::uint64_t after(std::uint64_t steps) const {
    return (line_ + steps % chain_.lines * chain_.stride) % chain_.lines;
  }

  ChaseArguments chain_{};
  std::uint64_t line_ = 0;
};

class GpuStream final : public Stream {
 public:
  GpuStream(Rig& rig, Loaded loaded, const StreamJob& job) : rig_(rig), loaded_(std::move(loaded)) {
    const unsigned tiles = job.bytes / rig.sets.tile_bytes();
    const int units = job.on_one_unit ? 1 : rig.device.info().units;
    const bool shares_set = rig.sets.shares_whole_set(job);
    const std::int64_t surely_cached = shares_set ? rig.sets.l1_bytes : rig.sets.l2_bytes;
    blocks_ = shares_set ? units : std::min<int>(units, tiles);
    sums_.resize(blocks_ * rig.sets.threads / loaded_.lanes);
    std::byte* sums = rig.scratch.at_least(rig.device, sum_bytes());
    rig.device.set_bytes(sums, 0, sum_bytes());
    arguments_ = {.from = job.from,
                  .to = job.to,
                  .sums = reinterpret_cast<unsigned long long*>(sums),
                  .first_word = job.pattern.first,
                  .word_step = Pattern::step,
                  .tiles = tiles,
                  .shares_set = shares_set,
                  .keeps_pace = job.bytes > surely_cached};
  }

  void launch(std::int64_t passes) override {
    arguments_.passes = passes;
    loaded_.kernel.launch({blocks_, rig_.sets.threads}, arguments_);
  }

  [[nodiscard]] int sweeps_per_pass() const override { return arguments_.shares_set ? blocks_ : 1; }

  std::uint64_t sum() override {
    rig_.device.download(sums_.data(), arguments_.sums, sum_bytes());
    return std::reduce(sums_.begin(), sums_.end());
  }

  [[nodiscard]] std::optional<ProbeCode> code() const override { return loaded_.code; }

 private:
  [[nodiscard]] std::size_t sum_bytes() const { return sums_.size() * sizeof(std::uint64_t); }

  Rig& rig_;
  Loaded loaded_;
  StreamArguments arguments_{};
  int blocks_ = 0;
  std::vector<std::uint64_t> sums_;
};

}  // namespace

std::unique_ptr<Probe> make_chase(Rig& rig, Loaded loaded, const Kernel& link,
                                  std::span<std::byte> memory, std::uint64_t seed) {
  return std::make_unique<Chase>(rig, std::move(loaded), link, memory, seed);
}

std::unique_ptr<Stream> make_stream(Rig& rig, Loaded loaded, const StreamJob& job) {
  return std::make_unique<GpuStream>(rig, std::move(loaded), job);
}

}  // namespace matdyno::gpu::mem
