#include "backends/cpu/probes/instructions.hpp"

#include <fmt/format.h>

#include <map>

#include "backends/cpu/probes/disassembly.hpp"
#include "backends/cpu/probes/limits.hpp"
#include "backends/cpu/probes/loop_probe.hpp"
#include "matdyno/error.hpp"

namespace matdyno::cpu {
namespace {

const char* family_of(const Row& row) {
  switch (row.arrangement) {
    case Arrangement::dots:
      return "dot";
    case Arrangement::two_by_two:
      return "mmla";
    case Arrangement::tiles:
      return "amx";
    default:
      return "fma";
  }
}

std::string why_unsupported(const Row& row) {
  return has(row.feature) ? "" : fmt::format("this CPU does not offer {}", name_of(row.feature));
}

Instruction instruction_of(const Row& row, const Chip* chip) {
  return {.name = std::string(row.mnemonic),
          .form = std::string(row.form),
          .family = family_of(row),
          .pipe = row.is_matrix() ? Pipe::matrix : Pipe::fma,
          .type = std::string(type_of(row)),
          .accumulator = std::string(row.sum.name),
          .fma = row.fma(),
          .limit = limit_of(row, chip),
          .unsupported = why_unsupported(row)};
}

class CpuInstructions final : public InstructionFacet {
 public:
  CpuInstructions(Team& team, const Chip* chip, ClockReport& clock_report)
      : team_(team), chip_(chip), clock_report_(clock_report) {}

  [[nodiscard]] std::vector<Instruction> catalogue() const override {
    return list_instructions(chip_);
  }

  [[nodiscard]] SweepDefaults sweep_defaults() const override {
    // Filling the pipes takes latency × pipes chains: 8 for most FMA units, 24 at most.
    return {.ilp = {1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24},
            .warps = {1},
            .run_cycles = 3e5,
            .samples = 15};
  }

  [[nodiscard]] std::vector<PeakPlan> peak_plans() const override {
    std::vector<PeakPlan> plans;
    for (const char* type : {"fp64", "fp32", "fp16", "bf16", "int8"}) {
      add_plans(Pipe::fma, type, plans);
    }
    for (const char* type : {"fp16", "bf16", "int8"}) add_plans(Pipe::matrix, type, plans);
    return plans;
  }

  std::unique_ptr<Probe> load(const Instruction& instruction, ProbeShape shape,
                              std::uint64_t seed) override {
    const Row& row = row_for(instruction, shape.ilp);
    if (!has(row.feature)) throw Unsupported(why_unsupported(row));
    if (shape.warps != 1) throw Unsupported("a CPU runs one thread on a core, so warps must be 1");
    if (shape.blocks > team_.size()) {
      throw Unsupported(fmt::format("a block is a core, and this process has {}", team_.size()));
    }
    const Disassembly& disassembly = disassemblies_.try_emplace(&row, row).first->second;
    return make_loop_probe(team_, clock_report_, row, shape, disassembly.code(shape.ilp), seed);
  }

 private:
  void add_plans(Pipe pipe, const char* type, std::vector<PeakPlan>& plans) const {
    const Row* row = widest_row(pipe == Pipe::matrix, type);
    if (row == nullptr) {
      const std::string why = fmt::format("this CPU has no {} {} instruction", type, name_of(pipe));
      plans.push_back({{.pipe = pipe, .type = type, .unsupported = why}, {.blocks = team_.size()}});
      return;
    }
    const Instruction instruction = instruction_of(*row, chip_);
    plans.push_back({instruction, {.ilp = row->max_ilp(), .blocks = team_.size()}});
    if (team_.size() > 1) plans.push_back({instruction, {.ilp = row->max_ilp()}});
  }

  Team& team_;
  const Chip* chip_;
  ClockReport& clock_report_;
  std::map<const Row*, Disassembly> disassemblies_;
};

}  // namespace

std::vector<Instruction> list_instructions(const Chip* chip) {
  std::vector<Instruction> instructions;
  for (const Row& row : catalogue_rows()) instructions.push_back(instruction_of(row, chip));
  return instructions;
}

const Row& row_for(const Instruction& instruction, int ilp) {
  for (const Row& row : catalogue_rows()) {
    if (row.mnemonic != instruction.name || row.form != instruction.form) continue;
    if (ilp >= 1 && ilp <= row.max_ilp()) return row;
    throw Unsupported(fmt::format("{} registers allow an ILP of 1 to {}", row.form, row.max_ilp()));
  }
  throw Unsupported("the CPU catalogue has no " + instruction.name);
}

std::unique_ptr<InstructionFacet> make_instruction_facet(Team& team, const Chip* chip,
                                                         ClockReport& clock_report) {
  return std::make_unique<CpuInstructions>(team, chip, clock_report);
}

}  // namespace matdyno::cpu
