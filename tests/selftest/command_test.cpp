#include <gmock/gmock.h>
#include <sys/utsname.h>

#include <csignal>

#include "base/file.hpp"
#include "tests/probes/check/node.hpp"
#include "tests/support/eventually.hpp"

namespace matdyno::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr double limit_s = 120;

/// Unpacks it with tar into the stage's folder "got", and returns the summary.
Json unpack(const Stage& stage, const std::string& archive = "a.tar.gz") {
  fs::create_directory(stage.path("got"));
  const ProgramResult tar = run_program(
      {"tar", "-xzf", stage.path(archive), "-C", stage.path("got"), "--strip-components=1"},
      limit_s);
  EXPECT_TRUE(tar.status.succeeded());
  EXPECT_EQ(tar.errors, "");
  return Json::parse(read_file(stage.path("got/summary.json"), 1 << 20));
}

/// As in "cuda:0 peak passed".
std::vector<std::string> outcomes_in(const Json& summary) {
  std::vector<std::string> lines;
  for (const Json& step : summary.at("steps")) {
    lines.emplace_back(trim(join({step.at("devices"), step.at("step"), step.at("outcome")}, " ")));
  }
  return lines;
}

TEST(SelfTest, EveryStepIsValidAndTheArchiveIsReadBack) {
  const Stage stage(R"({"memory_bytes": 500000, 
      "numerics": "hopper", "links": {}, "properties": {"driver": "580.1"}})");
  const Outcome outcome = stage.run(
      "SLURM_STEP_NUM_TASKS=8 PROF_OUTFILE=counts.csv selftest --device cuda:0 --out a.tar.gz "
      "--only instr,mem,peak,gemm,count,pool,numerics,power");
  ASSERT_EQ(outcome.code, 0) << outcome.output << outcome.errors;
  const Json summary = unpack(stage);
  EXPECT_EQ(summary.at("passed"), true);
  EXPECT_THAT(outcomes_in(summary),
              AllOf(Contains("cuda:0 gemm-edges passed"), Contains("cuda:0 mem passed"),
                    Contains("cuda:0 pool-2d unsupported"), Contains("cuda:0 count unsupported"),
                    Contains("cuda:0 power-log unsupported")));
  EXPECT_THAT(read_file(stage.path("got/summary.txt"), 1 << 20),
              AllOf(ContainsRegex("driver +580.1"), ContainsRegex("glibc +2"),
                    HasSubstr("hip: no device: this back end was not built")));
  EXPECT_THAT(stage.run("report got/results.jsonl --all").output,
              AllOf(HasSubstr("host-to-device"), HasSubstr(" 0 failed")));
  EXPECT_THAT(stage.run("numerics check got/captures/cuda-0").output,
              HasSubstr("0 of 400 rows differ"));
  EXPECT_FALSE(fs::exists(stage.path("counts.csv")));
}

TEST(SelfTest, TakesEveryDeviceAndAFaultCostsOneStep) {
  const Stage stage(
      R"({"devices": [{"gemm": {"vendor 35": "crash_parent"}}, {"gemm": {"matdyno fp32": "wrong"}}],
      "numerics": "hopper"})");
  const Outcome outcome = stage.run("selftest --only gemm-edges,numerics-capture --out a.tar.gz");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(
      outcomes_in(unpack(stage)),
      ElementsAre("devices passed", "cuda:0 gemm-edges failed", "cuda:0 numerics-capture passed",
                  "cuda:1 gemm-edges failed", ContainsRegex("cpu gemm-edges (passed|unsupported)"),
                  ContainsRegex("cpu numerics-capture (passed|unsupported)")));
  EXPECT_THAT(outcome.output,
              AllOf(HasSubstr("Failed: matdyno gemm fp32,fp16 35"),
                    HasSubstr("it was ended by signal 9"), HasSubstr("elements wrong")));
  EXPECT_THAT(stage.run("report got/results.jsonl").output, HasSubstr(", 2 failed"));
}

TEST(SelfTest, AHangEndsAtTheDeadlineAndASilentDeviceIsGivenUp) {
  const Stage stage(R"({"devices": [{"open": ["hang"]},
      {"gemm": {"matdyno 35": "hang", "vendor 35": "hang"}}]})");
  EXPECT_EQ(
      stage.run("selftest --device gpus --only instr,peak,gemm-edges --timeout 4 --out a.tar.gz")
          .code,
      1);
  const Json summary = unpack(stage);
  EXPECT_THAT(outcomes_in(summary),
              AllOf(Contains("cuda:0 peak failed"), Contains("cuda:0 gemm-edges skipped"),
                    Contains("cuda:1 gemm-edges failed")));
  EXPECT_EQ(summary.at("steps").back().at("reason"), "it did not end within 4 s");
}

TEST(SelfTest, ABrokenDriverIsAFindingAndStillGivesAnArchive) {
  for (const std::string device : {"", "--device cuda:0"}) {
    const Stage stage(R"({"discover": "throw"})");
    EXPECT_EQ(stage.run("selftest --only count --out a.tar.gz " + device).code, 1);
    EXPECT_THAT(as_text(unpack(stage).at("steps").at(0).at("reason")),
                HasSubstr("cuda cannot be used: a scripted failure"));
    EXPECT_THAT(stage.run("report got/results.jsonl").output, HasSubstr("1 failed"));
  }
}

TEST(SelfTest, AnInterruptionKeepsWhatFinishedAndOverwritesNothing) {
  const Stage stage(R"({"gemm": {"matdyno 35": "hang"}})");
  fs::create_directory(stage.path("tmp"));
  ChildProcess selftest(
      stage.command(
          "TMPDIR=tmp selftest --device gpus --only peak,gemm-edges,check --out a.tar.gz"),
      {});
  EXPECT_TRUE(eventually([&] { return fs::exists(stage.path("hanging")); }));
  EXPECT_FALSE(fs::exists(stage.path("a.tar.gz")));
  static_cast<void>(stage.write("a.tar.gz", "another's"));
  kill(selftest.pid(), SIGINT);
  EXPECT_EQ(selftest.wait(limit_s).value_or(ExitStatus()).signal, SIGINT);

  EXPECT_EQ(read_file(stage.path("a.tar.gz"), 100), "another's");
  EXPECT_THAT(outcomes_in(unpack(stage, "a-2.tar.gz")),
              ElementsAre("devices passed", "cuda:0 peak passed", "cuda:0 gemm-edges skipped",
                          "cuda:0 check skipped"));
  EXPECT_FALSE(stage.results("got/results.jsonl").finished);
  EXPECT_TRUE(fs::is_empty(stage.path("tmp")));
}

TEST(SelfTest, TheArchiveHoldsNoPlantedSecret) {
  const Stage stage;
  utsname system{};
  uname(&system);
  const std::string host = std::string("@") + system.nodename + ":";
  const std::vector<std::string> secrets{
      "zq7",      "quillon",  "orrery", "8675309", "hunter2-hunter2", "1650924060123",
      "5eed5eed", "tapestry", "c1:00",  host,      stage.path("")};
  Json script =
      Json::parse(node(R"("uuid": "GPU-5eed5eed5eed5eed", "links": {}, "library": "cuBLASLt",
      "properties": {"serial": "1650924060123", "owner": "tapestry", "pci_address": "0000:c1:00.0"},
      "gemm": {"matdyno 35": "complain", "matdyno 16": "complain"})"));
  script["complaint"] = "Quillon" + host +
                        " job 8675309 on orrery-3 with hunter2-hunter2 cannot read "
                        "/mnt/tapestry/libx.so or " +
                        stage.path("x") + " for 5EED5EED5EED5EED, 1650924060123, 0000:c1:00.0";
  stage.set_script(to_line(script));
  const Outcome outcome = stage.run(
      "USER=quillon SLURMD_NODENAME=orrery-3.lab SLURM_JOB_ID=8675309 API=hunter2-hunter2 "
      "NVIDIA_TF32_OVERRIDE=zq7 CUBLAS_EMULATION_STRATEGY=zq7 OMP_NUM_THREADS=quillon selftest "
      "--device GPU-5eed --only gemm-edges,check --out "
      "quillon.tar.gz");
  ASSERT_EQ(outcome.code, 1) << outcome.errors;

  std::string all = run_program({"gzip", "-dc", stage.path("quillon.tar.gz")}, limit_s).output;
  std::erase(all, '\0');
  EXPECT_THAT(all, AllOf(HasSubstr("cannot read <path>/libx.so"),
                         HasSubstr("<CUBLAS_EMULATION_STRATEGY is set>"),
                         ContainsRegex("FAIL +anonymous +cuda:0")));
  for (const std::string& secret : secrets)
    EXPECT_EQ(lower(all).find(lower(secret)), std::string::npos) << secret;
  const std::string listed =
      run_program({"tar", "-tvzf", stage.path("quillon.tar.gz")}, limit_s).output;
  for (const auto line : split(trim(listed), '\n'))
    EXPECT_THAT(std::string(line), HasSubstr(" 0/0 "));
  unpack(stage, "quillon.tar.gz");
  EXPECT_THAT(stage.run("report got/results.jsonl").output, HasSubstr("FAIL"));
}

}  // namespace
}  // namespace matdyno::testing
