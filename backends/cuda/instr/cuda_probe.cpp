#include "backends/cuda/instr/cuda_probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace matdyno::cuda {
namespace {

constexpr int warp_size = 32;
constexpr int tile_alignment = 1024;
constexpr std::size_t most_result_bytes = 1 << 30;
constexpr std::uint8_t poison = 0xff;  // NaN in every floating-point type.

Buffer copy_to(Device& device, const Bytes& bytes) {
  Buffer buffer = device.allocate(bytes.size());
  device.upload(buffer.get(), bytes.data(), bytes.size());
  return buffer;
}

class CudaProbe final : public Probe {
 public:
  CudaProbe(Rig& rig, Scratch& scratch, const ProbeSpec& spec, ProbeShape shape, ProbeCode code)
      : rig_(rig),
        spec_(spec),
        shape_(shape),
        code_(std::move(code)),
        kernel_(rig.module.kernel(spec.kernel_name())) {
    code_.registers = kernel_.registers();
    if (kernel_.local_bytes() > 0) throw Unsupported("the probe spills registers");
    if (shape.warps * warp_size > kernel_.max_threads()) {
      throw Unsupported(fmt::format("at {} registers a thread, a block holds at most {} warps",
                                    code_.registers, kernel_.max_threads() / warp_size));
    }
    if (result_bytes() > most_result_bytes) {
      throw Unsupported("the accumulators of so many blocks take more than 1 GiB");
    }
    results_ = scratch.at_least(rig.device, result_bytes() + (warps() * sizeof(WarpSpan)));
    poison_results();
  }

  [[nodiscard]] ProbeCode code() const override { return code_; }
  [[nodiscard]] int rounds_per_iteration() const override { return spec_.rounds(); }

  void launch(std::int64_t iterations) override { launch_on(rig_.random, iterations); }

  std::vector<WarpSpan> spans() override {
    std::vector<WarpSpan> spans(warps());
    rig_.device.download(spans.data(), results_ + result_bytes(), spans.size() * sizeof(WarpSpan));
    return spans;
  }

  // The tolerance grows with a run's length, so a short run follows; and a tolerance can hide a
  // lost instruction, so an exact run follows that.
  std::string verify() override {
    std::string wrong = check(rig_.random);
    if (wrong.empty()) wrong = run_and_check(rig_.random, 1);
    const Row& row = *spec_.row;
    const bool was_exact = row.family == Family::fma || row.accumulator.is_integer();
    if (wrong.empty() && !was_exact) wrong = run_and_check(rig_.integers, 2);
    return wrong;
  }

 private:
  [[nodiscard]] std::size_t warps() const {
    return static_cast<std::size_t>(shape_.blocks) * shape_.warps;
  }
  [[nodiscard]] std::size_t groups() const { return warps() * warp_size / spec_.row->threads(); }
  [[nodiscard]] std::size_t group_bytes() const {
    return spec_.ilp * accumulator_bytes(*spec_.row);
  }
  [[nodiscard]] std::size_t result_bytes() const { return groups() * group_bytes(); }

  void poison_results() { rig_.device.set_bytes(results_, poison, result_bytes()); }

  void launch_on(const Operands& operands, std::int64_t iterations) {
    if (iterations < 1 || iterations > std::numeric_limits<std::uint32_t>::max()) {
      throw Unsupported(fmt::format("a probe cannot count {} iterations", iterations));
    }
    iterations_ = iterations;
    const int tile = tile_bytes(*spec_.row);
    kernel_.launch({shape_.blocks, shape_.warps * warp_size, tile > 0 ? tile + tile_alignment : 0},
                   rig_.stream,
                   ProbeArguments{.inputs = operands.inputs.get(),
                                  .start = operands.start.get(),
                                  .results = results_,
                                  .spans = results_ + result_bytes(),
                                  .iterations = static_cast<std::uint32_t>(iterations)});
  }

  std::string run_and_check(Operands& operands, int iterations) {
    poison_results();
    launch_on(operands, iterations);
    return check(operands);
  }

  // All groups of warps have the same operands, so they must agree in every bit, however long the
  // run. Then one of them speaks for all.
  std::string check(Operands& operands) {
    Bytes results(result_bytes());
    rig_.device.download(results.data(), results_, results.size());
    const auto first = std::span(results).first(group_bytes());
    for (std::size_t group = 1; group < groups(); ++group) {
      if (std::equal(first.begin(), first.end(), &results[group * group_bytes()])) continue;
      const auto all = spans();
      const std::size_t warp = group * warps() / groups();
      return fmt::format(
          "warp {} on SM {} and warp 0 on SM {} got different results from the same operands", warp,
          all[warp].unit, all[0].unit);
    }
    return operands.check(first, iterations_ * spec_.rounds());
  }

  Rig& rig_;
  ProbeSpec spec_;
  ProbeShape shape_;
  ProbeCode code_;
  Kernel kernel_;
  std::byte* results_ = nullptr;  // The spans follow them.
  std::int64_t iterations_ = 0;
};

}  // namespace

Operands::Operands(Device& device, ProbeData data)
    : host(std::move(data)),
      inputs(copy_to(device, host.inputs())),
      start(copy_to(device, host.start())) {}

std::string Operands::check(std::span<const std::uint8_t> results, std::int64_t rounds) {
  Bytes& known = passed[rounds];
  if (known.size() >= results.size() && std::equal(results.begin(), results.end(), known.begin()))
    return {};
  std::string wrong = host.check(results, rounds);
  if (wrong.empty()) known.assign(results.begin(), results.end());
  return wrong;
}

std::byte* Scratch::at_least(Device& device, std::size_t bytes) {
  if (bytes > bytes_) {
    buffer_ = device.allocate(bytes);
    bytes_ = bytes;
  }
  return buffer_.get();
}

std::unique_ptr<Probe> make_probe(Rig& rig, Scratch& scratch, const ProbeSpec& spec,
                                  ProbeShape shape, ProbeCode code) {
  return std::make_unique<CudaProbe>(rig, scratch, spec, shape, std::move(code));
}

}  // namespace matdyno::cuda
