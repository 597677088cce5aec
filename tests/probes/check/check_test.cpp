#include <fcntl.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "base/node_lock.hpp"
#include "tests/probes/check/node.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/files.hpp"

namespace matdyno::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST(Check, HealthyDevicesPassAtThePowerCapAndSayWhatWasNotChecked) {
  const Outcome outcome =
      Stage(node(R"("devices": [{}, {}], "throttle_reasons": ["power_cap"])")).run(quick_check);
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(line_of(outcome, "cuda:1"),
              AllOf(StartsWith("pass"), ContainsRegex("not checked: .*ECC")));
}

TEST(Check, OneFaultyDeviceFailsWithItsReasonAndTheOtherPasses) {
  const Stage stage;
  for (const auto& [fault, reason] : std::vector<std::pair<std::string, std::string>>{
           {R"("launch_s": 1e-3)", "80% of its peers"},
           {R"("gemm": {"matdyno 16": "wrong"})", "wrong answer"},
           {R"("gemm": {"matdyno 16": "rarely_wrong"})", " products "},
           {R"("gemm": {"matdyno 16": "crash"})", "signal 9"},
           {R"("open": ["throw"])", "a scripted failure"},
           {R"("stuck_bit": true)", "read back wrong"},
           {R"("throttle_reasons": ["hardware_thermal"])", "throttled: hardware_thermal"},
           {R"("health": {"ecc_uncorrected": 2})", "uncorrected ECC errors: 2"},
           {R"("health": {"row_remaps_failed": 1})", "failed row remaps: 1"},
           {R"("health": {"power_limit_w": 500, "default_power_limit_w": 700})", "500 of 700 W"},
           {R"("health": {"page_retirements_pending": 1})", "pending page retirements: 1"},
           {R"("health": {"pcie_replays": 900}, "later_health": {"pcie_replays": 1100})",
            "PCIe replays: 200"},
           {R"("health": {"nvlink_recoveries": 0}, "later_health": {"nvlink_recoveries": 1})",
            "NVLink recoveries: 1"},
           {R"("health": {"nvlinks_active": 17})", "too few NVLinks are up: 17"},
           {R"("xids": [48])", "Xid 48 during load"},
           {R"("xids": [79], "gemm": {"matdyno 16": "throw"})", "after Xid 79"},
           {R"("free_bytes": 150000)", "memory in use"}}) {
    stage.set_script(
        node(R"("health": {"nvlinks_active": 18, "pcie_replays": 900}, "devices": [{)" + fault +
             "}, {}]"));
    const Outcome outcome = stage.run(quick_check);
    EXPECT_EQ(outcome.code, 1) << fault;
    EXPECT_THAT(line_of(outcome, "cuda:0"), AllOf(StartsWith("FAIL"), HasSubstr(reason)));
    EXPECT_THAT(line_of(outcome, "cuda:1"), StartsWith("pass")) << fault;
  }
}

TEST(Check, TheShippedRunsPassWhenJudgedAnewAndServeAsKnownGood) {
  const Stage stage;
  for (const std::string name : {"h100-check.jsonl", "h200-check.jsonl"}) {
    std::filesystem::copy_file(source_folder() / "data/reference" / name, stage.path(name));
    const Outcome outcome = stage.run(fmt::format("fleet {0} --known-good {0}", name));
    EXPECT_EQ(outcome.code, 0) << outcome.errors;
    EXPECT_THAT(outcome.output, HasSubstr("Devices: 1, of which 0 failed"));
  }
}

TEST(Check, EquallySlowDevicesFailAgainstTheirLimit) {
  const Stage stage(node(R"("devices": [{}, {}], "launch_s": 2.4e-3)"));
  const Outcome outcome = stage.run("check --duration 0.1 --out slow.jsonl");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(line_of(outcome, "cuda:1"), HasSubstr("21% of the limit at rated clocks"));

  static_cast<void>(
      stage.write("lenient.json", "// for export models\n{\"Rate_of_limit\": \"20%\"}"));
  EXPECT_EQ(stage.run("check --duration 0.1 --thresholds lenient.json --out good.jsonl").code, 0);
  EXPECT_EQ(stage.run("check --duration 0.1 --known-good good.jsonl").code, 0);
  const Outcome refused = stage.run("check --duration 0.1 --known-good slow.jsonl");
  EXPECT_EQ(refused.code, 2);
  EXPECT_THAT(refused.errors, HasSubstr("the known-good run did not pass: cuda:0"));
  stage.set_script(node(R"("launch_s": 3e-3)"));
  EXPECT_THAT(stage.run("check --duration 0.1 --known-good good.jsonl").output,
              HasSubstr("80% of the known-good run"));
}

TEST(Check, LoadsWithTheFasterKernel) {
  for (const auto& [slow, fast] : {std::pair{"matdyno", "vendor"}, {"vendor", "matdyno"}}) {
    const Stage stage(node(std::string(R"("gemm": {")") + slow + R"( 16": "slow"})"));
    EXPECT_EQ(stage.run("check --duration 0.02 --out out.jsonl").code, 0);
    EXPECT_EQ(stage.results().cases.at(0).details.at("impl"), fast);
  }
}

TEST(Check, LoadsEveryDatapath) {
  const Stage stage(node(R"("matrix": {"bf16": 0.004, "e4m3": 0.008, "int8": 0.008},
      "devices": [{"gemm": {"matdyno int8": "rarely_wrong"}}, {}])"));
  const Outcome outcome = stage.run(quick_check);
  EXPECT_THAT(line_of(outcome, "cuda:0"), HasSubstr("load int8: wrong answer"));
  EXPECT_THAT(line_of(outcome, "cuda:1"), StartsWith("pass"));
}

TEST(Check, TheMemoryTestLastsAFifthOfTheDuration) {
  const Stage stage(node(""));
  ASSERT_EQ(stage.run("check --duration 0.5 --out out.jsonl").code, 0);
  const Results results = stage.results();
  const auto patterns = std::ranges::find(results.cases, "patterns",
                                          [](const auto& record) { return record.param("test"); });
  ASSERT_NE(patterns, results.cases.end());
  EXPECT_GE(patterns->metric("tested_s"), 0.1);
}

TEST(Check, EndsAtItsDeadlineWhenADeviceHangs) {
  const Stage stage(node(R"("devices": [{"gemm": {"matdyno 16": "hang"}}, {}])"));
  const Outcome outcome = stage.run("check --duration 0.1 --deadline 6 --out out.jsonl");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(line_of(outcome, "cuda:0"), HasSubstr("load: hung: the deadline passed"));
  EXPECT_THAT(line_of(outcome, "cuda:1"), StartsWith("pass"));
  EXPECT_TRUE(stage.results().finished);
}

TEST(Check, ANodeWithoutAUsableGpuNeverPasses) {
  for (const std::string act : {"absent", "throw"}) {
    const Stage stage(node(R"("discover": ")" + act + "\""));
    const Outcome outcome = stage.run("check --duration 0.1 --out out.jsonl");
    EXPECT_EQ(outcome.code, 3);
    EXPECT_THAT(outcome.output, AllOf(HasSubstr("FAIL"), HasSubstr("scripted")));
    EXPECT_EQ(stage.run("fleet out.jsonl").code, 1);
  }
}

TEST(Check, CatchesAMissingCard) {
  const Outcome outcome = Stage(node("")).run("check --duration 0.1 --expect-devices 2");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.output, HasSubstr("missing card: 1 of 2"));
}

TEST(Check, ATaskTestsWhatNoOtherHasClaimedAndNamesTheRest) {
  const Stage stage(node(R"("devices": [{}, {}, {}])"));
  const std::string job = "job" + std::to_string(getpid());
  const NodeLock of_another_task("GPU-abc0 " + job);
  const std::string task = "SLURM_JOB_ID=" + job +
                           " SLURM_STEP_NUM_TASKS=8 SLURM_PROCID=7 SLURM_LOCALID=1 SLURM_NODEID=2 "
                           "SLURM_STEP_TASKS_PER_NODE=3(x2),2 ";
  const Outcome outcome = stage.run(task + "check --duration 0.02 --out all/%j-%r.jsonl");
  ASSERT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.errors, HasSubstr("with the job's other tasks: cuda:0\n"));
  const auto devices = stage.results("all/" + job + "-7.jsonl").devices();
  ASSERT_EQ(devices.size(), 2);
  EXPECT_EQ(devices[1].id, "cuda:2");
}

TEST(Check, AFailedTaskKeepsItsDevicesWhileItWaits) {
  const Stage stage(node(R"("devices": [{"open": ["throw"]}])"));
  const std::string job = "failed" + std::to_string(getpid());
  const Descriptor printed(creat(stage.path("printed").c_str(), 0600));
  const ChildProcess task(stage.command("SLURM_STEP_NUM_TASKS=2 SLURM_JOB_ID=" + job +
                                        " check --duration 0.02 --out %r.jsonl"),
                          {.output = printed.get(), .errors = printed.get()});
  const auto waits = [&] {
    return read_file(stage.path("printed"), 1 << 20).find("waits for the deadline") !=
           std::string::npos;
  };
  ASSERT_TRUE(eventually(waits));
  EXPECT_FALSE(NodeLock("GPU-abc0 " + job).is_held());
}

TEST(Check, DevicesWithOneUuidAreEachTestedAndEachCount) {
  const Stage stage(node(R"("uuid": "GPU-1", "devices": [{}, {}, {}])"));
  const std::string task = "SLURM_STEP_NUM_TASKS=2 SLURM_JOB_ID=twins" + std::to_string(getpid());
  ASSERT_EQ(stage.run(task + " check --duration 0.02 --out %r.jsonl").code, 0);
  EXPECT_THAT(stage.run("fleet 0.jsonl").output, HasSubstr("Devices: 3, of which 0 failed"));
}

TEST(Check, KnowsTheTasksOfEveryLauncher) {
  const Stage stage;
  for (const std::string launcher :
       {"SLURM_STEP_NUM_TASKS=8 SLURM_STEP_TASKS_PER_NODE=4(x2)", "PMI_RANK=1 PMI_LOCAL_SIZE=8",
        "MV2_COMM_WORLD_SIZE=8 MV2_COMM_WORLD_LOCAL_SIZE=2",
        "OMPI_COMM_WORLD_SIZE=8 OMPI_COMM_WORLD_LOCAL_SIZE=2"}) {
    EXPECT_THAT(stage.run(launcher + " check --out %h.jsonl").errors,
                HasSubstr("8 tasks would share one file"));
  }
}

TEST(Check, BadThresholdsAreRefused) {
  const Stage stage;
  for (const auto& [text, cause] :
       {std::pair{R"({"rate": 0.5})", "unknown threshold 'rate'"},
        {R"({"rate_of_peers": 90})", "rate_of_peers: 90 is out of range"},
        {"rate_of_peers = 0.9", "line 1"}}) {
    static_cast<void>(stage.write("limits.json", text));
    const Outcome outcome = stage.run("check --thresholds limits.json");
    EXPECT_EQ(outcome.code, 2);
    EXPECT_THAT(outcome.errors, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace matdyno::testing
