#include "suites/instr/cell.hpp"

#include <fmt/core.h>

#include "measure/rate.hpp"
#include "measure/statistics.hpp"
#include "suites/instr/probing.hpp"

namespace matdyno {
namespace {

constexpr double stable_spread = 0.003;
constexpr int patience = 5;  // Times the least number of samples.

/// In cycles per round.
struct Difference {
  double block = 0;
  std::vector<double> warps;
};

Difference run_pair(Probe& probe, std::int64_t iterations) {
  probe.launch(iterations);
  const auto once = probe.spans();
  probe.launch(2 * iterations);
  const auto twice = probe.spans();
  const double rounds = static_cast<double>(iterations) * probe.rounds_per_iteration();
  Difference difference{.block = (elapsed_cycles(twice) - elapsed_cycles(once)) / rounds};
  for (std::size_t i = 0; i < once.size(); ++i) {
    difference.warps.push_back((elapsed_cycles({&twice[i], 1}) - elapsed_cycles({&once[i], 1})) /
                               rounds);
  }
  return difference;
}

bool has_enough(const std::vector<double>& samples, int least, int repeat) {
  const auto count = std::ssize(samples);
  if (repeat > 0) return count >= repeat;
  return count >= least * patience || (count >= least && relative_spread(samples) <= stable_spread);
}

void add_rate(CaseRecord& record, double fma_per_round, double limit, double uncertainty) {
  const double cycles = median(record.samples);
  if (cycles <= 0) return record.reject(Status::implausible, "twice the work took no longer");
  const double rate = fma_per_round / cycles;
  record.metrics["cycles"] = cycles;
  record.metrics["spread"] = relative_spread(record.samples);
  record.metrics["fma_per_cycle"] = rate;
  if (uncertainty > 0) record.metrics["clock_uncertainty"] = uncertainty;
  if (limit <= 0) return;
  record.metrics["fraction_of_limit"] = rate / limit;
  if (exceeds_limit(rate / limit, uncertainty)) {
    record.reject(
        Status::implausible,
        fmt::format("{:.1f} FMA per cycle is above the hardware's limit of {}", rate, limit));
  }
}

}  // namespace

CaseRecord measure_cell(Probe& probe, const Instruction& instruction, ProbeShape shape,
                        const SweepDefaults& defaults, const Settings& settings) {
  const std::int64_t iterations = iterations_for(probe, elapsed_cycles, defaults.run_cycles);
  for (int i = 0; i < settings.warmup; ++i) probe.launch(iterations);

  CaseRecord record;
  Difference latest;
  do {
    latest = run_pair(probe, iterations);
    record.samples.push_back(latest.block);
  } while (!has_enough(record.samples, defaults.samples, settings.repeat));

  const double fma_per_round = instruction.fma * shape.ilp * shape.warps / instruction.warps;
  add_rate(record, fma_per_round, instruction.limit, probe.clock_uncertainty());
  if (record.ok() && shape.warps > 1) add_warp_statistics(record, latest.warps);
  record.details["type"] = instruction.type;
  add_proof(record, instruction, probe);
  return record;
}

}  // namespace matdyno
