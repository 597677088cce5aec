#include "backends/hip/instr/probe_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/gpu/instr/instruction_set.hpp"
#include "backends/hip/instr/layout.hpp"
#include "backends/hip/isa/disassembly.hpp"
#include "backends/hip/isa/source_options.hpp"
#include "data/amd_prelude.hpp"
#include "data/amd_probe.hpp"
#include "data/rocwmma_op.hpp"

namespace matdyno::hip {
namespace {

int registers_of(const Row& row, Operand operand) { return fragment_of(row, operand).registers; }

// The largest block that leaves each thread its registers. A SIMD has 512 for each lane, and a
// thread can have 256 for sums and 256 for the rest. On gfx908 it gets as many of each kind.
int most_threads(const Row& row, int ilp) {
  constexpr int besides = 24;
  constexpr int most_of_a_kind = 256;
  const int sums = ilp * registers_of(row, Operand::accumulator);
  const int needed = sums + registers_of(row, Operand::a) + registers_of(row, Operand::b) + besides;
  if ((row.is_rdna() || row.is_vector() ? needed : sums) > most_of_a_kind) {
    throw Unsupported(fmt::format("needs about {} registers of one kind, and a thread has {}",
                                  row.is_rdna() ? needed : sums, most_of_a_kind));
  }
  const int taken = row.generation == Generation::cdna1 ? 2 * needed : needed;
  return taken <= 128 ? 1024 : taken <= 256 ? 512 : 256;
}

// Enough that the loop's own instructions cost under 1%, and few enough for the instruction cache.
int rounds_of(const Row& row, int ilp) { return std::max(1, (row.is_vector() ? 512 : 64) / ilp); }

std::string vector_type(const Row& row) {
  const char* element = row.accumulator.is_integer() ? "int"
                        : row.accumulator.bits == 64 ? "double"
                        : row.accumulator.bits == 32 ? "float"
                                                     : "_Float16";
  return row.n == 1 ? element : fmt::format("Vector<{}, {}>", element, row.n);
}

std::string op_type(const Row& row, const std::string& instruction) {
  if (!row.is_rocwmma())
    return fmt::format("BuiltinOp<{}, {}, {}, {}>", instruction, a_offset, b_offset, extra_offset);
  return fmt::format("RocwmmaOp<{}, {}, {}, rocwmma_types::{}, rocwmma_types::{}, {}, {}>", row.m,
                     row.n, row.k, row.a.name, row.accumulator.name, a_offset, b_offset);
}

// rocWMMA may need several instructions, and move data between them: that is part of its speed.
ProbeCode judge_rocwmma(const gpu::KernelCode& code, int calls) {
  require_no_spills(code);
  const int found = count_starting(code.loop, "v_mfma") + count_starting(code.loop, "v_wmma");
  if (found == 0 || found % calls != 0) {
    throw Unsupported(fmt::format("{} calls became {} matrix instructions", calls, found));
  }
  return {Lowering::native, code.loop};
}

ProbeCode judge(const gpu::KernelCode& code, const std::string& opcode, int count) {
  require_loop(code, opcode, count);
  if (count_starting(code.loop, "v_") - count_starting(code.loop, "v_nop") > count)
    throw Unsupported("the compiler put other vector instructions in the loop");
  return {Lowering::native, code.loop};
}

}  // namespace

// The vectoriser would pack the chains of v_fma_f32 into v_pk_fma_f32.
std::string common_prelude(Generation generation, int lanes) {
  const bool widened = generation >= Generation::rdna3 && lanes == 64;
  return fmt::format(
      "{} -O3 -std=c++17 -fno-slp-vectorize{}\n\n{}\nconstexpr int lanes = {};\n\n{}", options_mark,
      widened ? " -mwavefrontsize64" : "", gpu::probe_declarations(), lanes, data::amd_prelude);
}

std::string instruction_source(const Row& row, const std::string& name) {
  const auto registers = [&](Operand operand) {
    return fmt::format("Registers<{}>", registers_of(row, operand));
  };
  const std::string types =
      row.is_vector() ? fmt::format("  using Sums = {};\n  using A = Sums;\n  using B = Sums;\n",
                                    vector_type(row))
                      : fmt::format(R"(  using A = {};
  using B = {};
  __device__ static auto typed(A a, B b, {} d, unsigned extra) -> decltype({});
  using Sums = decltype(typed({{}}, {{}}, {{}}, 0));
)",
                                    registers(Operand::a), registers(Operand::b),
                                    registers(Operand::accumulator), row.call);
  return fmt::format(R"(
struct {} {{
{}  __device__ static Sums issue(A a, B b, Sums d, unsigned extra) {{
    return {};
  }}
}};
)",
                     name, types, row.call);
}

gpu::ProbeKernel probe_kernel(const Row& row, int ilp) {
  std::string name =
      fmt::format("{}{}{}_ilp{}", row.name, row.form.empty() ? "" : "_", row.form, ilp);
  std::ranges::replace(name, '.', '_');
  const std::string instruction = "Instruction_" + name;
  const int rounds = rounds_of(row, ilp);
  const std::string kernel =
      fmt::format(R"(
extern "C" __global__ void __launch_bounds__({}) {}(const ProbeArguments arguments) {{
  run_chains<{}, {}, {}>(arguments);
}}
)",
                  most_threads(row, ilp), name, op_type(row, instruction), ilp, rounds);
  return {.name = name,
          .prelude = fmt::format("{}\n{}\n{}", common_prelude(row.generation, row.lanes),
                                 data::amd_probe, row.is_rocwmma() ? data::rocwmma_op : ""),
          .text = row.is_rocwmma() ? kernel : instruction_source(row, instruction) + kernel,
          .rounds = rounds,
          .lanes = row.lanes,
          .judge = [row, count = rounds * ilp](const gpu::KernelCode& code) {
            return row.is_rocwmma() ? judge_rocwmma(code, count) : judge(code, row.name, count);
          }};
}

}  // namespace matdyno::hip
