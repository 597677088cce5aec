#include <gmock/gmock.h>

#include <filesystem>

#include "backends/cuda/instr/lowering.hpp"
#include "backends/cuda/jit/builder.hpp"
#include "matdyno/error.hpp"
#include "tests/support/files.hpp"

namespace matdyno::cuda {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr Target hopper{90};

ProbeSpec spec_of(const char* name) { return {&find_row(name), 1, hopper}; }

const ProbeSpec& bf16() {
  static const ProbeSpec spec = spec_of("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32");
  return spec;
}

TEST(Disassembly, FindsTheLoopAndItsSubroutines) {
  const auto kernels = split_kernels(R"(
//--------------------- .text.one --------------------------
one:
.text.one:
        /*0000*/                   LDC R1, c[0x0][0x28] ;
.L_x_0:
        /*0010*/                   CALL.REL.NOINC `($helper) ;
        /*0020*/                   NOP;
        /*0030*/                   CALL.REL.NOINC `($helper) ;
        /*0040*/               @P0 BRA `(.L_x_0) ;
        /*0050*/                   EXIT ;
        /*0060*/                   BRA `(.L_x_0) ;
$helper:
        /*0070*/                   IMMA.16832.S8.S8 R16, R16.ROW, R28.COL, RZ ;
        /*0080*/                   RET.REL.NODEC R12 `(one) ;
//--------------------- .text.two --------------------------
.text.two:
        /*0000*/              @!P1 STL.64 [R1], R2 ;
)");
  const KernelCode one = analyse_kernel(kernels.at("one"));
  EXPECT_EQ(one.loop, (Opcodes{{"BRA", 1}, {"CALL.REL.NOINC", 2}}));
  EXPECT_EQ(one.called, (Opcodes{{"IMMA.16832.S8.S8", 2}}));
  EXPECT_FALSE(one.spills());
  EXPECT_TRUE(analyse_kernel(kernels.at("two")).spills());
}

TEST(Disassembly, MatchesWholeModifiers) {
  const Opcodes opcodes{{"HFMA2", 1}, {"HFMA2.MMA", 2}, {"HMMA.16816.F32", 4}};
  EXPECT_EQ(count_matching(opcodes, "HFMA2"), 3);
  EXPECT_EQ(count_matching(opcodes, "HMMA.168"), 0);
  EXPECT_EQ(count_matching(opcodes, "MMA"), 0);
}

TEST(Lowering, IsNativeOnlyAtTheExpectedCount) {
  const auto judged = [](int count) {
    return judge_code(bf16(), {.loop = {{"HMMA.16816.F32.BF16", count}}}).lowering;
  };
  EXPECT_EQ(judged(bf16().rounds()), Lowering::native);
  EXPECT_EQ(judged(2 * bf16().rounds()), Lowering::emulated);
  EXPECT_THROW(judged(bf16().rounds() - 1), Unsupported);
}

TEST(Lowering, IsJudgedByTheTimedLoopThoughAnotherIsLonger) {
  const ProbeSpec spec{
      &find_row("tcgen05.mma.cta_group::1.kind::f16", "m128n64k16.bf16"), 7, {100}};
  const Build built = build(probe_source({&spec, 1}), spec.target, {{}, 0});
  EXPECT_EQ(judge_code(spec, built.kernels.at(spec.kernel_name())).lowering, Lowering::native);
}

TEST(Lowering, RefusesASpill) {
  const KernelCode code{.all = {{"STL", 1}}, .loop = {{"HMMA.16816.F32.BF16", bf16().rounds()}}};
  EXPECT_THAT([&] { judge_code(bf16(), code); }, ThrowsMessage<Unsupported>(HasSubstr("spills")));
}

TEST(Lowering, RefusesFp8WhoseProductsTheAssemblerShared) {
  const ProbeSpec spec = spec_of("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32");
  Row unprotected = *spec.row;
  unprotected.emulated = {};
  const std::array specs{spec, ProbeSpec{&unprotected, 2, hopper}};
  const Build built = build(probe_source(specs), hopper, {{}, 0});
  const ProbeCode code = judge_code(spec, built.kernels.at(spec.kernel_name()));
  EXPECT_EQ(code.lowering, Lowering::emulated);
  EXPECT_EQ(count_matching(code.opcodes, "HMMA"), 2 * spec.rounds());
  EXPECT_EQ(count_matching(code.opcodes, "F2FP"), 12 * spec.rounds());
  EXPECT_THAT([&] { judge_code(specs[1], built.kernels.at(specs[1].kernel_name())); },
              ThrowsMessage<Unsupported>(HasSubstr("merged")));
}

TEST(Builder, GivesTheSameFromAWarmAndADamagedCache) {
  const testing::TemporaryFolder folder;
  Builder builder(DiskCache(folder.path("cache"), 1 << 20));
  const auto make = [&] { return builder.start(probe_source({&bf16(), 1}), hopper).get(); };
  const Build cold = make();
  ASSERT_EQ(cold.kernels.size(), 1);
  const Build warm = make();
  EXPECT_EQ(std::tie(warm.cubin, warm.kernels), std::tie(cold.cubin, cold.kernels));
  std::filesystem::resize_file(*std::filesystem::directory_iterator(folder.path("cache")), 200);
  const Build repaired = make();
  EXPECT_EQ(std::tie(repaired.cubin, repaired.kernels), std::tie(cold.cubin, cold.kernels));
}

TEST(Builder, PassesOnTheCompilersErrors) {
  Builder builder(DiskCache({}, 0));
  EXPECT_THAT([&] { builder.start("nonsense x;", hopper).get(); },
              ThrowsMessage<DeviceError>(HasSubstr("nonsense")));
  EXPECT_THROW(builder.start("", {199}).get(), Unsupported);
}

}  // namespace
}  // namespace matdyno::cuda
