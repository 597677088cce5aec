#include <fcntl.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>
#include <fstream>

#include "base/file.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/stage.hpp"

namespace matdyno::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr std::string_view two_problems = "gemm fp32 8,16 --repeat 3 --out out.jsonl";

/// A zombie, which only waits for a parent to reap it, does not count.
bool is_running(int pid) {
  std::string number;
  std::string name;
  char state = 'Z';
  std::ifstream(fmt::format("/proc/{}/stat", pid)) >> number >> name >> state;
  return state != 'Z';
}

class Interrupted : public ::testing::TestWithParam<int> {};

TEST_P(Interrupted, RunKeepsItsCasesLeavesNoWorkerAndResumes) {
  const Stage stage(R"({"gemm": {"matdyno 16": "hang"}})");
  // A shell starts background jobs with SIGINT ignored, which children inherit.
  std::signal(SIGINT, SIG_DFL);
  const Descriptor printed(creat(stage.path("printed").c_str(), 0600));
  ChildProcess program(stage.command(two_problems), {.output = printed.get()});
  int worker = 0;
  ASSERT_TRUE(eventually(
      [&] { return static_cast<bool>(std::ifstream(stage.path("hanging")) >> worker); }));
  // The worker may run ahead of the front end, which has the first problem's records to write.
  ASSERT_TRUE(eventually([&] { return stage.results().cases.size() == 2; }));
  EXPECT_TRUE(is_running(worker));
  kill(program.pid(), GetParam());
  EXPECT_EQ(program.wait(60).value().signal, GetParam());
  EXPECT_TRUE(eventually([&] { return !is_running(worker); }));
  const Results before = stage.results();
  EXPECT_FALSE(before.finished);
  EXPECT_EQ(before.cases.size(), 2);
  if (GetParam() != SIGKILL) {
    EXPECT_THAT(read_file(stage.path("printed"), 1 << 20), HasSubstr("8×8×8"));
  }

  stage.set_script("{}");
  EXPECT_EQ(stage.run(fmt::format("{} --resume", two_problems)).code, 0);
  const Results after = stage.results();
  EXPECT_TRUE(after.finished);
  ASSERT_EQ(after.cases.size(), 4);
  EXPECT_EQ(after.cases[0].samples, before.cases.at(0).samples);
}

INSTANTIATE_TEST_SUITE_P(Signals, Interrupted, ::testing::Values(SIGKILL, SIGTERM, SIGINT));

TEST(ResultsFile, ResumesAfterALineThatWasCutOff) {
  const Stage stage;
  ASSERT_EQ(stage.run(two_problems).code, 0);
  std::filesystem::resize_file(stage.path("out.jsonl"),
                               std::filesystem::file_size(stage.path("out.jsonl")) - 60);
  const Outcome outcome = stage.run(fmt::format("{} --resume", two_problems));
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.errors, HasSubstr("line 5 is cut off"));
  EXPECT_EQ(stage.results().cases.size(), 4);
}

TEST(ResultsFile, ResumesAfterCutsInItsFirstLineAndInARow) {
  const Stage stage;
  const std::string path = stage.write("out.jsonl", "{\"ki\n{\"kind\":\"run\",\"sch");
  EXPECT_THAT(stage.run("report out.jsonl").errors, HasSubstr("cut off in its first line"));
  ASSERT_EQ(stage.run(fmt::format("{} --resume", two_problems)).code, 0);
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 60);
  OutputFile(path, OutputFile::Mode::append).write("\n{\"kind\":\"run\",");
  const Outcome outcome = stage.run(fmt::format("{} --resume", two_problems));
  EXPECT_THAT(outcome.errors, HasSubstr("cases reused: 3"));
  EXPECT_EQ(stage.results().cases.size(), 4);
}

TEST(Resume, MeasuresAgainWhenAnOptionOrVariableChanges) {
  const Stage stage;
  ASSERT_EQ(stage.run(two_problems).code, 0);
  EXPECT_THAT(stage.run(fmt::format("{} --resume --timeout 99", two_problems)).errors,
              HasSubstr("cases reused: 4"));
  for (const char* variable : {"", "NVIDIA_TF32_OVERRIDE=0"}) {
    EXPECT_THAT(
        stage.run(fmt::format("{} gemm fp32 8,16 --repeat 5 --out out.jsonl --resume", variable))
            .errors,
        AllOf(HasSubstr("cases reused: 0"), HasSubstr("changed: 4")));
  }
  const auto cases = stage.results().cases;
  ASSERT_EQ(cases.size(), 4);
  for (const CaseRecord& record : cases) EXPECT_EQ(record.samples.size(), 5);
  EXPECT_EQ(std::ranges::count(stage.run("export out.jsonl").output, '\n'), 5);
}

TEST(Resume, TriesACaseThatTimedOutAgainUnderAnotherTimeout) {
  const Stage stage(R"({"gemm": {"vendor 8": "hang"}})");
  const std::string command = "gemm fp32 8 --impl vendor --repeat 3 --out out.jsonl --resume";
  EXPECT_EQ(stage.run(command + " --timeout 0.2").code, 1);
  stage.set_script("{}");
  EXPECT_THAT(stage.run(command + " --timeout 0.2").errors, HasSubstr("cases reused: 1"));
  EXPECT_EQ(stage.run(command).code, 0);
}

TEST(Resume, GivesARebuiltKernelNoOldResult) {
  const Stage stage;
  const std::string command =
      "gemm fp32 16 --layout nn --device cpu --repeat 3 --kernel mine.so --out out.jsonl --resume";
  static_cast<void>(
      stage.write("mine.so", read_file(build_folder() / "examples/cpu_kernel.so", 1 << 26)));
  ASSERT_EQ(stage.run(command).code, 0);
  EXPECT_THAT(stage.run(command).errors, HasSubstr("cases reused: 2"));
  static_cast<void>(stage.write("mine.so", "a build that went wrong"));
  const Outcome outcome = stage.run(command);
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("cases reused: 1"));
  const auto cases = stage.results().cases;
  ASSERT_EQ(cases.size(), 2);
  EXPECT_EQ(cases[1].status, Status::failed);
}

TEST(Resume, SavesWhatItIsAskedTo) {
  const Stage stage;
  const std::string command =
      "pool --shape 1,8,8,4 --window 2 --device cpu --repeat 3 --impl matdyno --out out.jsonl "
      "--resume";
  ASSERT_EQ(stage.run(command).code, 0);
  for (int round = 0; round < 2; ++round) {
    ASSERT_EQ(stage.run(command + " --save y.npy").code, 0);
    EXPECT_GT(std::filesystem::file_size(stage.path("y.npy")), 0);
    std::filesystem::remove(stage.path("y.npy"));
  }
}

TEST(Preemption, OfAWorkerIsNoLastingFailure) {
  const Stage stage(R"({"gemm": {"matdyno 16": "terminate"}})");
  EXPECT_EQ(stage.run(two_problems).code, 1);
  EXPECT_EQ(std::ranges::count(stage.results().cases, false, &CaseRecord::attempted), 1);
  stage.set_script("{}");
  EXPECT_EQ(stage.run(fmt::format("{} --resume", two_problems)).code, 0);
}

TEST(Preemption, AKilledWorkersCaseIsTriedAgain) {
  const Stage stage(R"({"gemm": {"matdyno 16": "crash"}})");
  EXPECT_EQ(stage.run(two_problems).code, 1);
  stage.set_script("{}");
  EXPECT_EQ(stage.run(fmt::format("{} --resume", two_problems)).code, 0);
}

TEST(Preemption, ASuspendedRaceStartsOver) {
  const Stage stage(R"({"gemm": {"matdyno 16": "suspend_once"}})");
  EXPECT_EQ(stage.run(two_problems).code, 0);
  EXPECT_EQ(stage.results().cases.size(), 4);
  EXPECT_EQ(std::filesystem::file_size(stage.path("opened-cuda:0")), 2);
}

TEST(ResultsFile, IsNotResumedOnAnotherDeviceOrWithAnotherSeed) {
  const Stage stage;
  ASSERT_EQ(stage.run(two_problems).code, 0);
  EXPECT_THAT(stage.run(fmt::format("{} --resume --seed 2", two_problems)).errors,
              HasSubstr("--seed 1"));
  stage.set_script(R"({"uuid": "GPU-other"})");
  EXPECT_EQ(stage.run(fmt::format("{} --resume", two_problems)).code, 2);
  EXPECT_EQ(stage.results().runs.size(), 1);
}

TEST(ResultsFile, NeverTakesThePlaceOfAnotherFile) {
  const Stage stage;
  const std::string path = stage.write("out.jsonl", "my notes");
  EXPECT_THAT(stage.run(two_problems).errors, HasSubstr("already exists"));
  EXPECT_THAT(stage.run(fmt::format("{} --resume", two_problems)).errors,
              HasSubstr("no matdyno results file"));
  EXPECT_EQ(read_file(path, 100), "my notes");
}

TEST(ResultsFile, AFullDiskIsAnError) {
  const Outcome outcome = Stage().run("gemm fp32 8 --out /dev/full");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("No space left on device"));
}

ProgramResult run_with_room(const Stage& stage, int bytes, std::string_view arguments) {
  std::vector<std::string> command = stage.command(arguments);
  command.insert(command.begin(), {"prlimit", fmt::format("--fsize={}", bytes)});
  return run_program(command, 60);
}

TEST(ResultsFile, AWriteThatFailsInMidRunKeepsWholeCases) {
  const Stage stage;
  const ProgramResult result =
      run_with_room(stage, 3000, "gemm fp32 8:16 --repeat 3 --out out.jsonl");
  EXPECT_EQ(result.status.code, 1);
  EXPECT_THAT(result.errors, AllOf(HasSubstr("cannot write 'out.jsonl'"), HasSubstr("--resume")));
  EXPECT_FALSE(stage.results().cases.empty());
  EXPECT_TRUE(stage.results().notes.empty());
}

TEST(ResultsFile, AFullDiskLeavesNothingThatBlocksTheNextTry) {
  const Stage stage;
  for (const std::string_view command :
       {two_problems, {"report out.jsonl --html page"}, {"export out.jsonl --out table"}}) {
    EXPECT_EQ(run_with_room(stage, 700, command).status.code, 1) << command;
    EXPECT_EQ(stage.run(command).code, 0) << command;
  }
}

TEST(ResultsFile, HoldsWhatItTakesToRepeatTheRunAndNoOtherVariable) {
  const Stage stage;
  ASSERT_EQ(
      stage
          .run(
              "NVIDIA_TF32_OVERRIDE=0 TOKEN=secret gemm fp32 8 --repeat 3 --seed 7 --out out.jsonl")
          .code,
      0);
  const RunRecord run = stage.results().runs.at(0);
  EXPECT_EQ(run.seed, 7);
  EXPECT_EQ(run.command.at(1), "gemm");
  EXPECT_EQ(run.devices.at(0).uuid, "GPU-abc0");
  EXPECT_EQ(run.environment.at("NVIDIA_TF32_OVERRIDE"), "0");
  EXPECT_FALSE(run.environment.contains("TOKEN"));
}

TEST(ResultsFile, ShowsBesideAVendorsRowTheVariablesThatConcernIt) {
  const Stage stage(R"({"library": "cuBLASLt"})");
  const std::string command =
      "NVIDIA_TF32_OVERRIDE=0 CUBLAS_EMULATE_DOUBLE_PRECISION=1 MKL_CBWR=AVX2 gemm fp32 8 --repeat "
      "3";
  EXPECT_THAT(stage.run(command + " --out out.jsonl").output,
              ::testing::ContainsRegex("vendor[^\n]*NVIDIA_TF32_OVERRIDE=0"));
  for (const CaseRecord& record : stage.results().cases) {
    EXPECT_EQ(record.details.value("overrides", Json()),
              record.param("impl") == "vendor" ? Json{"NVIDIA_TF32_OVERRIDE=0"} : Json());
  }
}

}  // namespace
}  // namespace matdyno::testing
