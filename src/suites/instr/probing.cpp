#include "suites/instr/probing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "matdyno/error.hpp"

namespace matdyno {

double elapsed_cycles(std::span<const WarpSpan> spans) {
  return static_cast<double>(std::ranges::max(spans, {}, &WarpSpan::end_cycle).end_cycle -
                             std::ranges::min(spans, {}, &WarpSpan::begin_cycle).begin_cycle);
}

double elapsed_s(std::span<const WarpSpan> spans) {
  return 1e-9 * static_cast<double>(std::ranges::max(spans, {}, &WarpSpan::end_ns).end_ns -
                                    std::ranges::min(spans, {}, &WarpSpan::begin_ns).begin_ns);
}

std::int64_t iterations_for(Probe& probe, double (*length)(std::span<const WarpSpan>),
                            double enough) {
  constexpr double most_growth = 64;
  constexpr std::int64_t most_iterations = 1 << 30;
  // The first run pays for cold caches, and would pass for a long one.
  probe.launch(1);
  for (std::int64_t iterations = 1; iterations <= most_iterations;) {
    probe.launch(iterations);
    double found = length(probe.spans());
    if (found >= enough) {
      // An interrupted run would pass for a long one too.
      probe.launch(iterations);
      found = std::min(found, length(probe.spans()));
    }
    if (found >= enough) return iterations;
    const double growth = 1.1 * enough / std::max(found, enough / most_growth);
    iterations = static_cast<std::int64_t>(std::ceil(iterations * growth));
  }
  throw DeviceError("the probe takes no longer for more iterations");
}

void add_warp_statistics(CaseRecord& record, const std::vector<double>& cycles) {
  const double mean = std::reduce(cycles.begin(), cycles.end()) / cycles.size();
  double squares = 0;
  for (const double each : cycles) squares += (each - mean) * (each - mean);
  record.metrics["warp_cycles_mean"] = mean;
  record.metrics["warp_cycles_min"] = std::ranges::min(cycles);
  record.metrics["warp_cycles_max"] = std::ranges::max(cycles);
  record.metrics["warp_cycles_stddev"] = std::sqrt(squares / cycles.size());
}

void add_code(CaseRecord& record, const ProbeCode& code) {
  record.details["lowering"] = name_of(code.lowering);
  record.details["opcodes"] = code.opcodes;
  if (code.registers > 0) record.details["registers"] = code.registers;
}

void add_proof(CaseRecord& record, Probe& probe) {
  add_code(record, probe.code());
  record.details["rounds_per_iteration"] = probe.rounds_per_iteration();
  std::string wrong = probe.verify();
  record.verified = wrong.empty();
  if (!record.verified) record.reject(Status::failed, std::move(wrong));
}

void add_proof(CaseRecord& record, const Instruction& instruction, Probe& probe) {
  record.details["family"] = instruction.family;
  record.details["accumulator"] = instruction.accumulator;
  add_proof(record, probe);
}

}  // namespace matdyno
