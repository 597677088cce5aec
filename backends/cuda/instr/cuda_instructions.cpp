#include "backends/cuda/instr/cuda_instructions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "backends/cuda/instr/cuda_probe.hpp"
#include "backends/cuda/instr/describe.hpp"
#include "backends/cuda/instr/lowering.hpp"
#include "backends/cuda/jit/builder.hpp"

namespace matdyno::cuda {
namespace {

void require_possible(const ProbeSpec& spec, int warps) {
  if (const std::string why = spec.why_impossible(); !why.empty()) throw Unsupported(why);
  if (warps > 32) throw Unsupported("a block holds at most 32 warps");
  if (spec.row->family == Family::tcgen05 && warps != 4) {
    throw Unsupported("one thread issues it, in a block of 4 warps that owns the tensor memory");
  }
  if (warps * 32 % spec.row->threads() != 0) throw Unsupported("needs whole warpgroups of 4 warps");
}

class CudaInstructions final : public InstructionFacet {
 public:
  CudaInstructions(Device& device, CUstream_st* stream, Target target)
      : device_(device), stream_(stream), target_(target) {}

  [[nodiscard]] std::vector<Instruction> catalogue() const override {
    auto instructions = instructions_for(target_);
    for (Instruction& instruction : instructions) set_limit(instruction);
    return instructions;
  }

  [[nodiscard]] SweepDefaults sweep_defaults() const override {
    return {.ilp = {1, 2, 3, 4, 5, 6, 7, 8},
            .warps = {1, 2, 4, 8, 16, 32},
            .run_cycles = 40'000,
            .samples = 3,
            .lengthenings = 2};
  }

  [[nodiscard]] std::vector<PeakPlan> peak_plans() const override {
    auto plans = peak_plans_for(target_, device_.info().units);
    for (PeakPlan& plan : plans) set_limit(plan.instruction);
    return plans;
  }

  // A row's kernels make one module, so that the cache serves any choice of rows.
  void prepare(const Instruction& instruction, std::span<const int> ilps) override {
    if (!instruction.unsupported.empty()) return;
    const Row& row = find_row(instruction.name, instruction.form);
    std::vector<ProbeSpec> specs;
    for (const int ilp : ilps) {
      const ProbeSpec spec{&row, ilp, target_};
      if (spec.why_impossible().empty() && !started_.contains({&row, ilp})) specs.push_back(spec);
    }
    if (specs.empty()) return;
    const Started started{Builder::shared().start(probe_source(specs), target_),
                          std::ranges::max(specs, {}, &ProbeSpec::ilp).ilp};
    for (const ProbeSpec& spec : specs) started_[{&row, spec.ilp}] = started;
  }

  std::unique_ptr<Probe> load(const Instruction& instruction, ProbeShape shape,
                              std::uint64_t seed) override {
    if (!instruction.unsupported.empty()) throw Unsupported(instruction.unsupported);
    const ProbeSpec spec{&find_row(instruction.name, instruction.form), shape.ilp, target_};
    require_possible(spec, shape.warps);
    prepare(instruction, {&shape.ilp, 1});
    const Started& started = started_.at({spec.row, spec.ilp});
    const auto& kernels = started.build.get().kernels;
    ProbeCode code =
        kernels.empty() ? ProbeCode{} : judge_code(spec, kernels.at(spec.kernel_name()));
    return make_probe(rig_for(*spec.row, started, seed), scratch_, spec, shape, std::move(code));
  }

 private:
  struct Started {
    std::shared_future<Build> build;
    int chains = 0;  // The most that any of its kernels has.
  };

  void set_limit(Instruction& instruction) const {
    const std::string_view type =
        std::string_view(instruction.type).substr(instruction.type.starts_with("uint") ? 1 : 0);
    const auto dense = device_.info().fma_per_cycle(name_of(instruction.pipe), type);
    instruction.limit = dense.value_or(0) * (instruction.sparse ? 2 : 1);
  }

  Rig& rig_for(const Row& row, const Started& started, std::uint64_t seed) {
    const Build& build = started.build.get();
    if (rig_key_ != std::pair(&build, seed)) {
      const auto operands = [&](ProbeData::Kind kind) {
        return Operands(device_, ProbeData(row, started.chains, kind, seed));
      };
      rig_ = std::make_unique<Rig>(Rig{device_, stream_, Module(build.cubin),
                                       operands(ProbeData::Kind::random),
                                       operands(ProbeData::Kind::integers)});
      rig_key_ = {&build, seed};
    }
    return *rig_;
  }

  Device& device_;
  CUstream_st* stream_;
  Target target_;
  std::map<std::pair<const Row*, int>, Started> started_;  // By row and ILP.
  std::pair<const Build*, std::uint64_t> rig_key_{};
  std::unique_ptr<Rig> rig_;
  Scratch scratch_;
};

}  // namespace

std::unique_ptr<InstructionFacet> make_instruction_facet(Device& device, CUstream_st* stream,
                                                         Target target) {
  return std::make_unique<CudaInstructions>(device, stream, target);
}

}  // namespace matdyno::cuda
