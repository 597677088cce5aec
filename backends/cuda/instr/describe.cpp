#include "backends/cuda/instr/describe.hpp"

#include "backends/gpu/instr/instruction_set.hpp"

namespace matdyno::cuda {
namespace {

// Several warps on each of an SM's four schedulers, so that one's loop overhead hides behind the
// others' work.
ProbeShape saturating_shape(const Row& row, int units) {
  // Packed 16-bit FMAs alternate between two pipes, which doubles the chains that they need.
  if (row.family == Family::fma) return {.ilp = row.n > 1 ? 8 : 4, .warps = 32, .blocks = units};
  if (row.family == Family::tcgen05) return {.ilp = 1, .warps = 4, .blocks = units};
  if (row.family == Family::wgmma) return {.ilp = 1, .warps = 8, .blocks = units};
  return {.ilp = 4, .warps = 16, .blocks = units};
}

}  // namespace

Instruction describe(const Row& row, Target target) {
  return {.name = row.name,
          .form = row.form,
          .family = std::string(name_of(row.family)),
          .pipe = row.family == Family::fma ? Pipe::fma : Pipe::matrix,
          .type = std::string(row.a.name),
          .accumulator = std::string(row.accumulator.name),
          .fma = static_cast<double>(row.fma()),
          .warps = row.threads() / 32,
          .sparse = row.sparse(),
          .by_default = row.by_default,
          .unsupported = why_absent(row, target)};
}

std::vector<Instruction> instructions_for(Target target) {
  std::vector<Instruction> instructions;
  for (const Row& row : catalogue()) instructions.push_back(describe(row, target));
  return instructions;
}

std::vector<PeakPlan> peak_plans_for(Target target, int units) {
  std::vector<PeakPlan> plans;
  for (const Row& row : catalogue()) {
    if (row.peak.first == 0) continue;
    const Instruction instruction = describe(row, target);
    PeakPlan& plan = gpu::plan_like(plans, instruction, target.name(), units);
    if (row.peak.has(target) && row.targets.has(target) && !row.emulated.has(target)) {
      plan = {instruction, saturating_shape(row, units)};
    }
  }
  return plans;
}

}  // namespace matdyno::cuda
