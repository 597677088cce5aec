#include <gmock/gmock.h>

#include "supervise/discovery.hpp"
#include "tests/support/stage.hpp"

namespace matdyno::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

TEST(Devices, AreListedWithTheirLimits) {
  const Outcome outcome = Stage().run("devices");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.output,
              AllOf(HasSubstr("cuda:0 Scripted"), HasSubstr("512.0 GFLOP/s"), HasSubstr("\ncpu ")));
}

TEST(Devices, AMissingBackEndIsListedWithTheReason) {
  const Stage stage;
  std::filesystem::remove(stage.path("libexec/matdyno/worker-cuda"));
  const Outcome outcome = stage.run("devices");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.output, HasSubstr("cuda: no device: this back end was not built"));
}

TEST(Devices, ABackEndThatFailedToBuildIsNeverPassedOverInSilence) {
  const Stage stage;
  std::filesystem::remove(stage.path("libexec/matdyno/worker-cuda"));
  static_cast<void>(stage.write("libexec/matdyno/worker-cuda.failed", "nvcc refuses gcc\n"));
  static_cast<void>(stage.write("libexec/matdyno/worker-hip.absent", "ROCm was not found\n"));
  EXPECT_THAT(stage.run("devices").output,
              AllOf(HasSubstr("not built, because nvcc refuses gcc\n"),
                    HasSubstr("not built, because ROCm was not found\n")));
  EXPECT_THAT(stage.run("gemm fp32 16 --repeat 3").errors,
              AllOf(HasSubstr("because nvcc refuses gcc"), ::testing::Not(HasSubstr("ROCm"))));
  EXPECT_THAT(stage.run("gemm fp32 16 --repeat 3 --device cpu").errors,
              ::testing::Not(HasSubstr("nvcc")));
}

TEST(Devices, AWorkerWithoutItsRuntimeLeavesTheCpuAsTheDefault) {
  const Stage stage;
  // The loader's code for a missing library.
  std::filesystem::remove(stage.path("libexec/matdyno/worker-cuda"));
  permissions(std::filesystem::path(stage.write("libexec/matdyno/worker-cuda",
                                                "#!/bin/sh\necho no libgone.so >&2\nexit 127\n")),
              std::filesystem::perms::owner_all);
  EXPECT_THAT(
      stage.run("devices").output,
      AllOf(HasSubstr("cuda: no device: its worker cannot start"), HasSubstr("libgone.so")));
  const Outcome outcome = stage.run("gemm fp32 16 --repeat 3 --out out.jsonl");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.errors, ::testing::Not(HasSubstr("libgone.so")));
  EXPECT_EQ(stage.results().cases.at(0).device, "cpu");
}

TEST(Devices, OnlyAnAmdGpuWithMatrixUnitsCountsOnThePciBus) {
  const auto counts = [](const char* kind, const char* id) {
    const TemporaryFolder bus;
    static_cast<void>(bus.write("card/vendor", "0x1002\n"));
    static_cast<void>(bus.write("card/class", kind));
    static_cast<void>(bus.write("card/device", id));
    return has_pci_gpu(bus.path(""), 0x1002);
  };
  EXPECT_TRUE(counts("0x038000\n", "0x740c\n")) << "MI250X";
  EXPECT_TRUE(counts("0x120000\n", "0x74a1\n")) << "MI300X";
  EXPECT_TRUE(counts("0x030000\n", "0x744c\n")) << "Radeon RX 7900";
  EXPECT_FALSE(counts("0x030000\n", "0x164e\n")) << "the graphics of a Ryzen";
  EXPECT_FALSE(counts("0x030000\n", "0x73bf\n")) << "Radeon RX 6800";
}

TEST(Devices, TheCpuIsTheDefaultOnlyWithoutAGpu) {
  const Stage stage(R"({"discover": "absent"})");
  static_cast<void>(stage.run("gemm fp32 16 --repeat 3 --out out.jsonl"));
  EXPECT_EQ(stage.results().cases.at(0).device, "cpu");
}

TEST(Devices, AnUnusableGpuIsAnErrorAndNoReasonToFallBack) {
  for (const std::string act : {"hang", "crash", "throw"}) {
    const Stage stage(R"({"discover": ")" + act + "\"}");
    const Outcome outcome = stage.run("run --start-timeout 1 --out out.jsonl");
    EXPECT_EQ(outcome.code, 3) << act;
    EXPECT_THAT(outcome.errors, HasSubstr("cuda cannot be used"));
    EXPECT_FALSE(std::filesystem::exists(stage.path("out.jsonl")));
  }
}

TEST(Devices, AGpuThatCannotBeOpenedMeasuresNothing) {
  const Outcome outcome = Stage(R"({"open": ["hang"]})").run("gemm fp32 16 --start-timeout 2");
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.errors, HasSubstr("no answer within 2 s"));
}

TEST(Devices, AllFailsWhenOneBackEndIsUnusable) {
  const Stage stage(R"({"discover": "throw"})");
  EXPECT_NE(stage.run("gemm fp32 16 --repeat 3 --device all --out out.jsonl").code, 0);
  const auto cases = stage.results().cases;
  EXPECT_EQ(cases.at(0).status, Status::failed);
  EXPECT_EQ(cases.at(1).device, "cpu");
}

TEST(Devices, AreChosenByIdOrUuid) {
  const Stage stage(R"({"devices": [{}, {}, {}]})");
  EXPECT_EQ(
      stage
          .run("gemm fp32 8 --repeat 3 --impl vendor --device GPU-ABC2,cuda:1,abc2 --out out.jsonl")
          .code,
      0);
  const auto cases = stage.results().cases;
  ASSERT_EQ(cases.size(), 2);
  EXPECT_EQ(cases[0].device, "cuda:2");
  EXPECT_EQ(cases[1].device, "cuda:1");
}

TEST(Devices, AreChosenByAUniqueBeginningOfAUuid) {
  const Stage stage(R"({"devices": [{"uuid": "GPU-12ab-77"}, {"uuid": "GPU-12cd-88"}]})");
  ASSERT_EQ(stage.run("gemm fp32 8 --repeat 3 --impl vendor --device 12C --out out.jsonl").code, 0);
  EXPECT_EQ(stage.results().cases.at(0).device, "cuda:1");
  EXPECT_THAT(stage.run("gemm fp32 8 --device GPU-12").errors, HasSubstr("both cuda:0 and cuda:1"));
  EXPECT_THAT(stage.run("gemm fp32 8 --device 1").errors, HasSubstr("unknown device"));
}

TEST(Devices, OnlyADisplayControllerOfTheVendorCountsOnThePciBus) {
  const TemporaryFolder bus;
  const auto add = [&](const std::string& address, const char* vendor, const char* kind) {
    static_cast<void>(bus.write(address + "/vendor", vendor));
    static_cast<void>(bus.write(address + "/class", kind));
  };
  add("bridge", "0x10de\n", "0x068000\n");
  add("other", "0x1a03\n", "0x030000\n");
  EXPECT_FALSE(has_pci_gpu(bus.path(""), 0x10DE));
  add("card", "0x10de\n", "0x030200\n");
  EXPECT_TRUE(has_pci_gpu(bus.path(""), 0x10DE));
  add("0000:00:02.0", "0x8086\n", "0x030000\n");
  EXPECT_FALSE(has_pci_gpu(bus.path(""), 0x8086)) << "a processor's own graphics";
  add("0000:3a:00.0", "0x8086\n", "0x038000\n");
  EXPECT_TRUE(has_pci_gpu(bus.path(""), 0x8086));
}

}  // namespace
}  // namespace matdyno::testing
