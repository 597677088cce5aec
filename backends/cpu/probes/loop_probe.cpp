#include "backends/cpu/probes/loop_probe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "backends/cpu/affinity.hpp"
#include "backends/cpu/clock.hpp"
#include "backends/cpu/probes/loop_data.hpp"
#include "core/clock.hpp"

namespace matdyno::cpu {
namespace {

// A sum stops growing after 2^24 rounds in fp32, and could then prove nothing. So a run is cut into
// slices that each start anew, and are long enough for the cut to cost about 0.1%.
constexpr std::int64_t slice_trips = 2048;
constexpr std::int64_t warm_up_trips = 256;
constexpr double stays_warm_s = 500e-6;
/// A reading takes 5 µs of the timed span.
constexpr double reading_period_s = 2e-3;
constexpr int closing_readings = 3;

/// What one thread did in the latest run.
struct alignas(128) Lane {
  std::vector<std::byte> first_slice;
  std::vector<std::byte> later_slice;
  std::vector<std::byte> remainder;
  bool slices_agree = true;
  double begin_s = 0;
  double end_s = 0;
  std::vector<double> readings_hz;
};

class LoopProbe final : public Probe {
 public:
  LoopProbe(Team& team, const Row& row, ProbeShape shape, ProbeCode code, std::uint64_t seed)
      : team_(team), data_(row, shape.ilp, seed), code_(std::move(code)), lanes_(shape.blocks) {}

  [[nodiscard]] ProbeCode code() const override { return code_; }
  [[nodiscard]] int rounds_per_iteration() const override { return MATDYNO_ROUNDS_PER_TRIP; }

  void launch(std::int64_t iterations) override {
    trips_ = iterations;
    if (lanes_.size() == 1) {
      const AffinityScope pin(team_.cpus().front());
      get_ready(lanes_.front());
      return run(lanes_.front());
    }
    team_.run([&](int member) {
      const bool takes_part = std::cmp_less(member, lanes_.size());
      if (takes_part) get_ready(lanes_[member]);
      team_.meet();
      if (takes_part) run(lanes_[member]);
    });
  }

  std::vector<WarpSpan> spans() override {
    std::vector<WarpSpan> spans;
    for (const Lane& lane : lanes_) {
      const auto index = static_cast<int>(spans.size());
      const double hz = infer_clock(lane.readings_hz).hz;
      spans.push_back({.unit = index,
                       .block = index,
                       .end_cycle = std::llround((lane.end_s - lane.begin_s) * hz),
                       .begin_ns = std::llround(lane.begin_s * 1e9),
                       .end_ns = std::llround(lane.end_s * 1e9)});
    }
    return spans;
  }

  std::string verify() override {
    for (std::size_t member = 0; member < lanes_.size(); ++member) {
      const std::string fault = fault_of(lanes_[member]);
      if (!fault.empty()) return fmt::format("on CPU {}, {}", team_.cpus()[member], fault);
    }
    // After a single trip the tolerance is far below one product.
    return data_.run_and_check(1);
  }

  [[nodiscard]] double clock_uncertainty() const override {
    double sum = 0;
    for (const Lane& lane : lanes_) {
      if (!lane.readings_hz.empty()) sum += infer_clock(lane.readings_hz).uncertainty;
    }
    return sum / lanes_.size();
  }

 private:
  void get_ready(Lane& lane) const {
    for (auto* output : {&lane.first_slice, &lane.later_slice, &lane.remainder}) {
      output->assign(data_.output_bytes(), poison);
    }
    lane.slices_agree = true;
    lane.readings_hz.clear();
    if (now_s() - lane.end_s < stays_warm_s) return;
    // The first reading on a thread calibrates, and wide units take microseconds to power up.
    read_clock_hz();
    data_.run(warm_up_trips, lane.later_slice);
  }

  void run(Lane& lane) const {
    lane.begin_s = now_s();
    double next_reading_s = lane.begin_s + reading_period_s;
    for (std::int64_t slice = 0; slice < trips_ / slice_trips; ++slice) {
      data_.run(slice_trips, slice == 0 ? lane.first_slice : lane.later_slice);
      if (slice > 0) lane.slices_agree &= same_bytes(lane.first_slice, lane.later_slice);
      if (const double now = now_s(); now >= next_reading_s) {
        lane.readings_hz.push_back(read_clock_hz());
        next_reading_s = now + reading_period_s;
      }
    }
    if (trips_ % slice_trips > 0) data_.run(trips_ % slice_trips, lane.remainder);
    lane.end_s = now_s();
    while (lane.readings_hz.size() < closing_readings) lane.readings_hz.push_back(read_clock_hz());
  }

  static bool same_bytes(const std::vector<std::byte>& a, const std::vector<std::byte>& b) {
    return std::memcmp(a.data(), b.data(), a.size()) == 0;
  }

  [[nodiscard]] std::string fault_of(const Lane& lane) const {
    if (!lane.slices_agree) return "the same loop on the same operands gave different sums";
    const Lane& first = lanes_.front();
    if (&lane != &first && same_bytes(lane.first_slice, first.first_slice) &&
        same_bytes(lane.remainder, first.remainder)) {
      return {};
    }
    std::string fault;
    if (trips_ >= slice_trips) fault = data_.check(slice_trips, lane.first_slice);
    if (fault.empty() && trips_ % slice_trips > 0) {
      fault = data_.check(trips_ % slice_trips, lane.remainder);
    }
    return fault;
  }

  Team& team_;
  LoopData data_;
  ProbeCode code_;
  std::vector<Lane> lanes_;
  std::int64_t trips_ = 0;
};

}  // namespace

std::unique_ptr<Probe> make_loop_probe(Team& team, const Row& row, ProbeShape shape, ProbeCode code,
                                       std::uint64_t seed) {
  return std::make_unique<LoopProbe>(team, row, shape, std::move(code), seed);
}

}  // namespace matdyno::cpu
