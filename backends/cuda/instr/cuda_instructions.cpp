#include "backends/cuda/instr/cuda_instructions.hpp"

#include "backends/cuda/instr/describe.hpp"
#include "backends/cuda/instr/layout.hpp"
#include "backends/cuda/instr/lowering.hpp"

namespace matdyno::cuda {
namespace {

constexpr int tile_alignment = 1024;

const Row& row_of(const Instruction& instruction) {
  return find_row(instruction.name, instruction.form);
}

class CudaInstructions final : public gpu::InstructionSet {
 public:
  explicit CudaInstructions(Target target) : target_(target) {}

  [[nodiscard]] std::vector<Instruction> instructions() const override {
    return instructions_for(target_);
  }

  [[nodiscard]] std::vector<PeakPlan> peak_plans(int units) const override {
    return peak_plans_for(target_, units);
  }

  [[nodiscard]] SweepDefaults sweep_defaults() const override {
    return {.ilp = {1, 2, 3, 4, 5, 6, 7, 8},
            .warps = {1, 2, 4, 8, 16, 32},
            .run_cycles = 30'000,
            .samples = 4,
            .lengthenings = 2};
  }

  [[nodiscard]] gpu::ProbeKernel kernel(const Instruction& instruction, int ilp) const override {
    const ProbeSpec spec{&row_of(instruction), ilp, target_};
    if (const std::string why = spec.why_impossible(); !why.empty()) throw Unsupported(why);
    const int tile = tile_bytes(*spec.row);
    return {.name = spec.kernel_name(),
            .prelude = probe_prelude(),
            .text = kernel_source(spec),
            .rounds = spec.rounds(),
            .shared_bytes = tile > 0 ? tile + tile_alignment : 0,
            .judge = [spec](const KernelCode& code) { return judge_code(spec, code); }};
  }

  [[nodiscard]] gpu::ProbeLayout layout(const Instruction& instruction) const override {
    return layout_of(row_of(instruction));
  }

  void require_block(const Instruction& instruction, int warps) const override {
    if (row_of(instruction).family == Family::tcgen05 && warps != 4) {
      throw Unsupported("one thread issues it, in a block of 4 warps that owns the tensor memory");
    }
    if (warps % instruction.warps != 0) throw Unsupported("needs whole warpgroups of 4 warps");
  }

 private:
  Target target_;
};

}  // namespace

std::unique_ptr<gpu::InstructionSet> make_instruction_set(Target target) {
  return std::make_unique<CudaInstructions>(target);
}

}  // namespace matdyno::cuda
