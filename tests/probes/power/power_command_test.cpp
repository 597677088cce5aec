#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <csignal>

#include "base/file.hpp"
#include "base/text.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/stage.hpp"

namespace matdyno::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr std::string_view steady = R"({"sensor": {}})";

std::vector<std::string_view> rows_of(std::string_view csv) {
  auto lines = split(trim(csv), '\n');
  lines.erase(lines.begin());
  EXPECT_FALSE(lines.empty());
  return lines;
}

bool appears(const std::string& file) {
  return eventually([&] {
    std::error_code missing;
    return std::filesystem::file_size(file, missing) > 0 && !missing;
  });
}

TEST(PowerStream, PrintsUnixSecondsAndWattsWithoutOpeningTheDevice) {
  const Stage stage(steady);
  const Outcome outcome = stage.run("power 50 --duration 0.5");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_EQ(outcome.errors, "");
  EXPECT_THAT(outcome.output, StartsWith("timestamp,power\n"));
  const auto rows = rows_of(outcome.output);
  EXPECT_LE(rows.size(), 10);
  EXPECT_THAT(rows, Each(EndsWith(",200.000")));
  EXPECT_NEAR(std::stod(std::string(rows.front())), std::time(nullptr), 600);
  EXPECT_FALSE(std::filesystem::exists(stage.path("opened-cuda:0")));
}

TEST(PowerStream, MakesWattsFromAWrappingCounter) {
  const Stage stage(R"({"sensor": {"power": "absent", "counter": "wrapping"}})");
  const Outcome outcome = stage.run("power 150 --duration 0.5");
  EXPECT_THAT(rows_of(outcome.output), Each(EndsWith(",200.000")));
}

TEST(PowerStream, AddsColumnsAndShowsASharedSensorOnce) {
  const Stage stage(R"({"throttle_reasons": ["power_cap"], "sensor": {}, "devices": [
      {"power_sensor": "card"}, {"power_sensor": "card"}, {"sensor": {"power": "marker"}}]})");
  const Outcome outcome = stage.run(
      "power 1000 --duration 0.01 --clock --temperature --throttle --device cuda:0,cuda:1,cuda:2");
  EXPECT_THAT(outcome.output, StartsWith("timestamp,power,clock,temperature,throttle,device\n"));
  EXPECT_THAT(rows_of(outcome.output),
              ::testing::ElementsAre(EndsWith(",200.000,1000000000,55.0,power_cap,cuda:0+cuda:1"),
                                     EndsWith(",,1000000000,55.0,power_cap,cuda:2")));
}

TEST(PowerStream, WarnsOfAPeriodShorterThanTheSensors) {
  EXPECT_THAT(Stage(steady).run("power 2 --duration 0.01").errors, HasSubstr("only every 10 ms"));
}

TEST(PowerStream, WritesEachLineAtOnceAndEndsWellOnASignal) {
  const Stage stage(steady);
  ChildProcess power(stage.command("power 60000 --trace t.csv"), {});
  ASSERT_TRUE(appears(stage.path("t.csv")));
  EXPECT_TRUE(
      eventually([&] { return read_file(stage.path("t.csv"), 1000).ends_with("200.000\n"); }));
  kill(power.pid(), SIGTERM);
  EXPECT_TRUE(power.wait(30).value().succeeded());
}

TEST(PowerStream, FailsWhenItsSensorIsLost) {
  const Outcome outcome = Stage(R"({"sensor": {"tenth_reading": "crash"}})").run("power 10");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("the sensor of cuda:0 is lost"));
}

TEST(PowerCommand, WithoutASensorSaysWhyAndStartsNothing) {
  const Stage stage;
  const Outcome outcome = stage.run("power -- touch ran");
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.errors, HasSubstr("the script has no sensor"));
  EXPECT_FALSE(std::filesystem::exists(stage.path("ran")));
  EXPECT_EQ(stage.run("power sweep --fill zeros --size 8").code, 3);
}

TEST(PowerCommand, GivesTheRightJoulesOrNone) {
  const Stage stage(R"({"devices": [
      {"sensor": {}}, {"sensor": {"counter": "wrapping", "power": "absent"}},
      {"sensor": {"counter": "frozen"}}, {"sensor": {"counter": "reset"}},
      {"sensor": {"counter": "marker"}}, {"sensor": {"counter": "marker", "power": "marker"}}]})");
  const Outcome outcome = stage.run(
      "power --device cuda:0,cuda:1,cuda:2,cuda:3,cuda:4,cuda:5 --out out.jsonl -- sleep 0.6");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_EQ(outcome.output, "");
  EXPECT_THAT(outcome.errors,
              AllOf(HasSubstr("200.0 W"), HasSubstr("froze"), Not(HasSubstr("total"))));
  const Results results = stage.results();
  for (std::size_t i = 0;
       const char* method : {"counter", "counter", "integrated", "integrated", "integrated"}) {
    const CaseRecord& record = results.cases.at(i++);
    EXPECT_EQ(record.details["energy_method"], method) << record.device;
    EXPECT_GE(record.metric("time_s"), 0.6);
    EXPECT_NEAR(record.metric("energy_j").value(), 200 * record.metric("time_s").value(), 1e-3);
  }
  EXPECT_EQ(results.cases.at(5).status, Status::unsupported);
  EXPECT_TRUE(results.cases.at(5).metrics.empty());
}

TEST(PowerCommand, PassesArgumentsAsTheyAreAndTheExitCodeBack) {
  const Stage stage(steady);
  EXPECT_EQ(stage.run("power -- echo $HOME [a,b] -x=1 sweep -- --help").output,
            "$HOME [a,b] -x=1 sweep -- --help\n");
  EXPECT_EQ(stage.run("power -- sh " + stage.write("seven", "exit 7")).code, 7);
  EXPECT_EQ(stage.run("power -- sh " + stage.write("killed", "kill -KILL $$")).code, 137);
  EXPECT_EQ(stage.run("power -- ./absent").code, 127);
  EXPECT_EQ(stage.run("power -- ./seven").code, 126);
}

TEST(PowerCommand, LeavesNoFileWhenItsProgramCannotStart) {
  const Stage stage(steady);
  EXPECT_EQ(stage.run("power --out out.jsonl --trace watts.csv -- TOKEN=s3cret true").code, 127);
  EXPECT_FALSE(std::filesystem::exists(stage.path("out.jsonl")));
  EXPECT_FALSE(std::filesystem::exists(stage.path("watts.csv")));
}

TEST(PowerCommand, RecordsArgumentsOnlyWhenAsked) {
  const Stage stage(steady);
  EXPECT_EQ(stage.run("power --out out.jsonl -- /bin/echo --token=s3cret -- more").code, 0);
  EXPECT_THAT(read_file(stage.path("out.jsonl"), 1 << 20), Not(HasSubstr("s3cret")));
  EXPECT_EQ(stage.results().cases.at(0).param("command"), "echo");
  EXPECT_THAT(join(stage.results().runs.at(0).command, " "), EndsWith("out.jsonl -- echo"));
  EXPECT_EQ(stage.run("power --keep-arguments --out kept.jsonl -- echo all").code, 0);
  EXPECT_EQ(stage.results("kept.jsonl").cases.at(0).param("command"), "echo all");
}

TEST(PowerCommand, ACommandThatFailsIsNotOk) {
  const Stage stage(steady);
  const Outcome outcome =
      stage.run("power --out out.jsonl -- sh " + stage.write("seven", "exit 7"));
  EXPECT_THAT(outcome.errors, HasSubstr("failed: the command exited with 7"));
  EXPECT_EQ(stage.results().cases.at(0).status, Status::failed);
}

TEST(PowerCommand, PassesSignalsOn) {
  const Stage stage(steady);
  const std::string script =
      stage.write("waits", "trap 'exit 42' TERM; echo > ready; while :; do sleep 0.05; done");
  ChildProcess power(stage.command("power --out out.jsonl -- sh " + script), {});
  ASSERT_TRUE(appears(stage.path("ready")));
  kill(power.pid(), SIGTERM);
  EXPECT_EQ(power.wait(30).value().code, 42);
  EXPECT_TRUE(stage.results().finished);
}

TEST(PowerCommand, OutlivesItsSensor) {
  const Stage stage(R"({"sensor": {"tenth_reading": "crash"}})");
  const Outcome outcome = stage.run("power 10 -- sh " + stage.write("slow", "sleep 2; exit 5"));
  EXPECT_EQ(outcome.code, 5);
  EXPECT_THAT(outcome.errors, HasSubstr("unavailable"));
}

TEST(PowerCommand, RefusesBadUsageBeforeItStartsAnything) {
  const Stage stage(steady);
  const std::string taken = stage.write("taken", "mine");
  for (const char* arguments :
       {"0", "ls", "100 200", "--", "--duration 1 -- touch ran", "--trace taken -- touch ran",
        "--out taken -- touch ran", "--out same --trace ./same -- touch ran", "sweep -- touch ran",
        "sweep --fill zeros --blocks 1", "sweep --size 8", "sweep --fill stripes"}) {
    EXPECT_EQ(stage.run(fmt::format("power {}", arguments)).code, 2) << arguments;
  }
  EXPECT_FALSE(std::filesystem::exists(stage.path("ran")));
  EXPECT_EQ(read_file(taken, 10), "mine");
}

}  // namespace
}  // namespace matdyno::testing
