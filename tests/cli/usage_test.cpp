#include <gmock/gmock.h>

#include <regex>
#include <set>

#include "tests/support/stage.hpp"

namespace matdyno::testing {
namespace {

using ::testing::HasSubstr;

TEST(Usage, BadInputIsRefusedWithItsCause) {
  const Stage stage;
  for (const auto& [arguments, cause] : std::vector<std::pair<const char*, const char*>>{
           {"gemm bf16 0", "size: 0 is out of range"},
           {"gemm bf16 99999999999999999999999", "out of range"},
           {"gemm bf16 2000000000 2000000000 1", "the limit is 2^56"},
           {"gemm bf16 1:100000", "past 4096 values"},
           {"gemm bf16 1:100 1:100 1:100", "1000000 problems"},
           {"gemm bf16 16 16", "one size (N) or three"},
           {"gemm bf16 4k", "'4k' is not a whole number"},
           {"gemm bf17 16", "unknown type 'bf17'"},
           {"gemm bf16 16 --acc fp16", "no GEMM of bf16 with sums in fp16"},
           {"gemm int8 16 --alpha 0.5", "whole 32-bit number"},
           {"gemm bf16 16 --lda 15", "leading dimension of A"},
           {"gemm bf16 16 --layout xx", "unknown layout 'xx'"},
           {"gemm bf16 16 --impl theirs", "unknown implementation"},
           {"gemm bf16 16 --kernel absent.so", "no file 'absent.so'"},
           {"gemm --shapes absent.csv", "cannot read 'absent.csv'"},
           {"gemm bf16 16 --device cuda:7", "unknown device 'cuda:7'; choose from cuda:0"},
           {"gemm bf16 16 --device tpu", "unknown device 'tpu'"},
           {"gemm bf16 16 --out absent/out.jsonl", "No such file or directory"},
           {"gemm bf16 16 --out bin", "Is a directory"},
           {"gemm bf16 16 --timeout nan", "--timeout: nan is out of range"},
           {"gemm bf16 16 --repeat 0", "--repeat: 0 is out of range"},
           {"gemm bf16 16 --seed 18446744073709551617", "--seed"},
           {"N_EXP=many gemm HHS 16", "N_EXP: 'many'"},
           {"run --resume", "--resume needs --out"},
           {"run --suite gem", "unknown suite 'gem'; choose from instr, mem"},
           {"selftest --only gem", "unknown step 'gem'; choose from instr, mem"},
           {"selftest --out script.json", "is never overwritten"},
           {"selftest --out absent/a.tar.gz", "No such file or directory"},
           {"TMPDIR=absent selftest", "cannot write in 'absent'"},
           {"selftest --out a.zip", "is a .tar.gz"},
           {"selftest --device cuda:7", "unknown device 'cuda:7'"},
           {"run --fast", "--fast"},
           {"measure", "measure"}}) {
    const Outcome outcome = stage.run(arguments);
    EXPECT_EQ(outcome.code, 2) << arguments;
    EXPECT_THAT(outcome.errors, HasSubstr(cause)) << arguments;
    EXPECT_EQ(outcome.output, "") << arguments;
  }
}

void expect_examples(const std::string& command) {
  const Outcome help = run_matdyno(command + " --help");
  EXPECT_EQ(help.code, 0);
  EXPECT_THAT(help.output, HasSubstr("Examples:\n")) << command;
  const std::size_t list = help.output.find("Subcommands:");
  if (list == std::string::npos) return;
  const std::string names = help.output.substr(list, help.output.find("Examples:") - list);
  const std::regex entry("\n  (\\w+)");
  for (auto match = std::sregex_iterator(names.begin(), names.end(), entry);
       match != std::sregex_iterator(); ++match) {
    expect_examples(command + " " + match->str(1));
  }
}

TEST(Usage, EveryCommandHasExamples) { expect_examples(""); }

TEST(Usage, HelpSpellsChoicesAsTheyAreTyped) {
  EXPECT_THAT(run_matdyno("gemm --help").output, HasSubstr("--scale tensor|row|block "));
}

TEST(Usage, HelpNamesEachCommandsOwnDefaultDevice) {
  for (const auto& [command, usual] :
       {std::pair{"check", "gpus"}, {"selftest", "all"}, {"gemm", "the"}}) {
    EXPECT_THAT(run_matdyno(std::string(command) + " --help").output,
                ::testing::ContainsRegex(std::string("or\\s+all\\s+.default:\\s+") + usual));
  }
}

Json first_params(const Stage& stage, const std::string& arguments) {
  std::filesystem::remove(stage.path("out.jsonl"));
  EXPECT_EQ(stage.run(arguments + " --out out.jsonl").code, 0) << arguments;
  return stage.results().cases.at(0).params;
}

TEST(Predecessors, ComposableKernelFlags) {
  const Stage stage;
  const Json params =
      first_params(stage, "gemm --type fp16 -m=8 -n=16 -k=24 -verify=1 -warmup=5 -repeat=10");
  EXPECT_EQ((std::vector{params["m"], params["n"], params["k"]}), (std::vector<Json>{8, 16, 24}));
  EXPECT_EQ(stage.results().cases.at(0).samples.size(), 10);
}

TEST(Predecessors, BlasFlavoursAndTheirVariables) {
  const Stage stage;
  const Json plain = first_params(stage, "gemm HSS 8 --impl vendor");
  EXPECT_EQ(plain["output"], "fp32");
  EXPECT_EQ(plain["beta"], 0.1);
  EXPECT_TRUE(plain.contains("in_place"));
  EXPECT_EQ(stage.results().cases.at(0).samples.size(), 100);

  const Json varied = first_params(stage, "N_EXP=2 NO_ACCUM=1 B_IS_A=1 gemm hgemm 8");
  EXPECT_EQ(varied["accumulator"], "fp16");
  EXPECT_FALSE(varied.contains("in_place"));
  EXPECT_TRUE(varied.contains("b_is_a"));
  EXPECT_THAT(stage.run("N_EXP=3 gemm SGEMM 8 --impl vendor --times").output,
              ::testing::MatchesRegex("[0-9.]+,[0-9.]+,[0-9.]+\n"));
}

TEST(Predecessors, OneMklSample) {
  const Json params = first_params(Stage(), "gemm half 4 256 8 --layout nn --ld padded --repeat 3");
  EXPECT_EQ(params["type"], "fp16");
  EXPECT_EQ(params["lda"], 64);
  EXPECT_EQ(params["ldb"], 320);
}

TEST(Gemm, VariantsGetARowEach) {
  const Stage stage;
  EXPECT_EQ(first_params(stage, "gemm fp32 8 --variants all --repeat 3")["variant"], "first");
  EXPECT_EQ(stage.results().cases.size(), 3);
  EXPECT_EQ(first_params(stage, "gemm fp32 8 --tune --repeat 3")["variant"], "tuned");
  EXPECT_EQ(stage.results().cases.at(0).details["candidates"], 2);
}

TEST(Gemm, SplitRowsAppearWhereTheBackEndHasThem) {
  const Stage stage(R"({"splits": true})");
  const auto rows = [&](const std::string& arguments) {
    first_params(stage, arguments + " --repeat 3");
    std::multiset<std::string> found;
    for (const CaseRecord& record : stage.results().cases) {
      EXPECT_TRUE(record.ok()) << arguments;
      EXPECT_EQ(record.details.contains("way"), record.param("impl") == "matdyno-split");
      found.insert(record.param("impl"));
    }
    return found;
  };
  using ::testing::ElementsAre;
  EXPECT_THAT(rows("gemm fp32 8"),
              ElementsAre("matdyno", "matdyno-split", "vendor", "vendor-split"));
  EXPECT_THAT(rows("gemm bf16 8"), ElementsAre("matdyno", "vendor"));
  EXPECT_THAT(rows("gemm fp64 8 --times"), ElementsAre("matdyno", "vendor"));
  EXPECT_THAT(rows("gemm fp64 8 --impl matdyno-split"), ElementsAre("matdyno-split"));
  EXPECT_THAT(rows("gemm fp32 8 --variants second"),
              ElementsAre("matdyno", "vendor", "vendor-split"));
  EXPECT_THAT(rows("gemm fp32 8 --variants split-first"),
              ElementsAre("matdyno-split", "vendor", "vendor-split"));
}

}  // namespace
}  // namespace matdyno::testing
