#include "suites/instr/cell.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/statistics.hpp"
#include "measure/rate.hpp"
#include "suites/instr/probing.hpp"

namespace matdyno {
namespace {

constexpr double stable_spread = 0.003;
constexpr double largest_overhead = 0.01;
constexpr int swamped_lengthenings = 2;
constexpr int patience = 3;  // Times the least number of samples.

/// Pairs of runs of one length. All figures are cycles per round.
struct Pairs {
  std::vector<double> differences;
  std::vector<double> warps;      ///< The latest pair's difference, for each warp by itself.
  std::vector<double> undivided;  ///< The long runs, with their overhead left in.

  void add(Probe& probe, std::int64_t iterations) {
    probe.launch(iterations);
    const auto once = probe.spans();
    probe.launch(2 * iterations);
    const auto twice = probe.spans();
    const double rounds = static_cast<double>(iterations) * probe.rounds_per_iteration();
    differences.push_back((elapsed_cycles(twice) - elapsed_cycles(once)) / rounds);
    undivided.push_back(elapsed_cycles(twice) / (2 * rounds));
    warps.resize(once.size());
    for (std::size_t i = 0; i < once.size(); ++i) {
      warps[i] = (elapsed_cycles({&twice[i], 1}) - elapsed_cycles({&once[i], 1})) / rounds;
    }
  }

  [[nodiscard]] bool agree() const { return relative_spread(differences) <= stable_spread; }

  // Warps end unevenly, in a way that can repeat exactly and still differ between N and 2N.
  [[nodiscard]] bool settled() const {
    return agree() && std::abs(undivided.back() / median(differences) - 1) <= largest_overhead;
  }

  // An interruption while the runs were being sized leaves them too short for their overhead.
  [[nodiscard]] bool swamped() const {
    return std::abs(median(differences) / median(undivided) - 1) > 0.5;
  }
};

Pairs sample(Probe& probe, const SweepDefaults& defaults, const Settings& settings) {
  std::int64_t iterations = iterations_for(probe, elapsed_cycles, defaults.run_cycles);
  for (int i = 0; i < settings.warmup; ++i) probe.launch(iterations);
  const int least = settings.repeat > 0 ? settings.repeat : defaults.samples;
  Pairs pairs;
  for (int attempt = 0;; ++attempt, iterations *= 4) {
    pairs = {};
    for (int i = 0; i < least; ++i) pairs.add(probe, iterations);
    const int lengthenings = defaults.lengthenings + (pairs.swamped() ? swamped_lengthenings : 0);
    if (attempt >= lengthenings || pairs.settled()) break;
  }
  while (settings.repeat == 0 && !pairs.agree() &&
         std::ssize(pairs.differences) < least * patience) {
    pairs.add(probe, iterations);
  }
  return pairs;
}

void add_rate(CaseRecord& record, double fma_per_round, double limit, double uncertainty) {
  const double rate = fma_per_round / *record.metric("cycles");
  record.metrics["fma_per_cycle"] = rate;
  if (limit <= 0) return;
  record.metrics["fraction_of_limit"] = rate / limit;
  // Where cycles come from a timer, an interruption of the shorter run raises a sample's rate.
  const double noise = uncertainty > 0 ? median_uncertainty(record.samples) : 0;
  if (exceeds_limit(rate / limit, uncertainty + noise)) {
    record.reject(
        Status::implausible,
        fmt::format("{:.1f} FMA per cycle is above the hardware's limit of {}", rate, limit));
  }
}

}  // namespace

CaseRecord sample_cycles(Probe& probe, const SweepDefaults& defaults, const Settings& settings,
                         Unsettled unsettled) {
  const Pairs pairs = sample(probe, defaults, settings);
  const double cycles = median(pairs.differences);
  if (cycles <= 0) return rejected(Status::implausible, "twice the work took no longer");
  const bool undivided = unsettled == Unsettled::long_runs && !pairs.settled();
  CaseRecord record{.samples = undivided ? pairs.undivided : pairs.differences};
  if (undivided) record.details["overhead_included"] = true;
  record.metrics["cycles"] = median(record.samples);
  record.metrics["spread"] = relative_spread(record.samples);
  if (probe.clock_uncertainty() > 0)
    record.metrics["clock_uncertainty"] = probe.clock_uncertainty();
  add_warp_statistics(record, pairs.warps);
  return record;
}

CaseRecord measure_cell(Probe& probe, const Instruction& instruction, ProbeShape shape,
                        const SweepDefaults& defaults, const Settings& settings) {
  CaseRecord record =
      sample_cycles(probe, defaults, settings,
                    defaults.lengthenings > 0 ? Unsettled::long_runs : Unsettled::differences);
  const double fma_per_round = instruction.fma * shape.ilp * shape.warps / instruction.warps;
  if (record.ok()) add_rate(record, fma_per_round, instruction.limit, probe.clock_uncertainty());
  record.details["type"] = instruction.type;
  add_proof(record, instruction, probe);
  return record;
}

}  // namespace matdyno
