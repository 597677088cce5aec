#include "backends/cuda/numerics/gemm/sum_order.hpp"

#include <gmock/gmock.h>

#include <map>
#include <set>

#include "backends/cuda/gemm/hopper/cost_model.hpp"
#include "backends/cuda/gemm/hopper/reduce.hpp"
#include "matdyno/error.hpp"
#include "probes/numerics/expected_product.hpp"
#include "tests/backends/cuda/hopper_gemm/hardware.hpp"
#include "tests/emulator/products.hpp"

namespace matdyno::cuda::hopper {
namespace {

using Floats = std::vector<float>;
using numerics::Model;

/// Does on the host what kernel.cuh, producer.cuh, exchange.cuh and reduce.cu do, block by block.
class Replay {
 public:
  Replay(const GemmProblem& problem, const Plan& plan, const Model& model,
         const numerics::RandomProduct& data)
      : p_(problem),
        plan_(plan),
        variant_(plan.variant),
        model_(model),
        of_rows_(variant_.swapped ? data.b : data.a),
        of_cols_(variant_.swapped ? data.a : data.b),
        layers_(variant_.splits, Floats(p_.m * p_.n, NAN)) {}

  Floats run() {
    for (int worker = 0; worker < plan_.schedule.workers; ++worker) {
      for (int block = 0; block < variant_.cluster_blocks(); ++block)
        run_block(worker, block % variant_.cluster_size(), block / variant_.cluster_size());
    }
    Floats d(p_.m * p_.n);
    for (std::size_t i = 0; i < d.size(); ++i) d[i] = numerics::convert(reduce(i), p_.output);
    return d;
  }

 private:
  [[nodiscard]] int block_depth() const { return line_bytes / size_of(p_.input); }

  /// One k-block of some lines, with zeros beyond k. Lines beyond the edge are left out.
  [[nodiscard]] Floats load(const Floats& operand, int origin, int lines, int k) const {
    Floats stage;
    for (int line = origin; line < origin + lines && line * p_.k < std::ssize(operand); ++line) {
      for (int at = k; at < k + block_depth(); ++at)
        stage.push_back(at < p_.k ? operand[(line * p_.k) + at] : 0);
    }
    return stage;
  }

  void run_block(int worker, int rank, int part) {
    const Schedule& schedule = plan_.schedule;
    int step = block_depth();
    for (int turn = worker;; turn = schedule.next_turn(worker, turn), step = -step) {
      run_work(schedule.work(worker, turn, part), rank, step, part > 0);
      if (schedule.is_last(worker, turn)) return;
    }
  }

  void run_work(const Work& work, int rank, int step, bool joins) {
    const int top =
        ((work.row * variant_.cluster_rows) + (rank % variant_.cluster_rows)) * variant_.rows();
    const int left =
        ((work.col * variant_.cluster_cols) + (rank / variant_.cluster_rows)) * variant_.tile.cols;
    int k = (work.k_begin + (step < 0 ? work.k_count - 1 : 0)) * block_depth();
    Floats sums;
    std::int64_t cols = 0;
    for (int block = 0; block < work.k_count; ++block, k += step) {
      const Floats a = load(of_rows_, top, variant_.rows(), k);
      const Floats b = load(of_cols_, left, variant_.tile.cols, k);
      if (a.empty() || b.empty()) return;
      const std::int64_t rows = std::ssize(a) / block_depth();
      cols = std::ssize(b) / block_depth();
      sums.resize(rows * cols);
      Floats words = is_promoted(plan_.math) ? Floats(sums.size()) : sums;
      emulate(model_,
              numerics::FloatProduct{rows, cols, block_depth(), a, b, words, words, 1, true}, 1);
      for (std::size_t i = 0; i < sums.size(); ++i)
        sums[i] = is_promoted(plan_.math) ? sums[i] + words[i] : words[i];
    }
    if (work.role == Role::helper) {
      slots_[{work.piece, rank}] = sums;
      return;
    }
    const int pieces = work.role == Role::owner ? plan_.schedule.pieces_per_tile : 0;
    for (std::int64_t i = 0; i < std::ssize(sums); ++i) {
      for (int part = 0; part < pieces; ++part) sums[i] += slots_.at({work.piece + part, rank})[i];
      const std::int64_t row = top + (i / cols);
      const std::int64_t col = left + (i % cols);
      float& total =
          layers_[work.layer][variant_.swapped ? (col * p_.n) + row : (row * p_.n) + col];
      total = joins ? total + sums[i] : sums[i];
    }
  }

  [[nodiscard]] float reduce(std::size_t element) const {
    const int teams = reducing_teams(variant_.splits);
    std::array<float, most_teams> totals{};
    for (int team = 0; team < teams; ++team) {
      for (int split = team; split < variant_.splits; split += teams)
        totals.at(team) += layers_[split][element];
    }
    for (int distance = 1; distance < teams; distance *= 2) {
      const auto before = totals;
      for (int team = 0; team < teams; ++team) totals.at(team) += before.at(team ^ distance);
    }
    return totals[0];
  }

  const GemmProblem& p_;
  const Plan& plan_;
  const Variant& variant_;
  const Model& model_;
  const Floats &of_rows_, &of_cols_;
  std::map<std::pair<int, int>, Floats> slots_;
  std::vector<Floats> layers_;
};

std::set<std::string> traits_of(const Plan& plan) {
  const Variant& variant = plan.variant;
  const Schedule& schedule = plan.schedule;
  const bool waves = schedule.whole_tiles > schedule.workers;
  const std::map<std::string, bool> all{
      {"waves", waves},
      {"swapped waves of clusters", waves && variant.swapped && variant.cluster_size() > 1},
      {"idle rows", variant.idle_rows > 0},
      {"tail after waves", variant.shared_tail && waves},
      {"helpers with several pieces", schedule.pieces() > schedule.helpers()},
      {"tiles with several pieces", schedule.pieces_per_tile > 1},
      {"uneven splits", variant.splits > 1 && schedule.deeper_splits > 0},
      {"uneven parts", variant.parts > 2 && schedule.deeper_splits > 0},
      {"teams", reducing_teams(variant.splits) > 2}};
  std::set<std::string> traits;
  for (const auto& [name, present] : all) {
    if (present) traits.insert(name);
  }
  return traits;
}

/// Of the plans that bring a trait that is not yet in `seen`.
void expect_replays(const GemmProblem& problem, const Hardware& hardware,
                    std::set<std::string>& seen) {
  const Model& model =
      numerics::find_model(
          {.arch = "h100", .input = problem.input, .accumulator = problem.accumulator})
          .model;
  const numerics::RandomProduct data(problem.m, problem.n, problem.k);
  ExpectedProduct expected(data.a, data.b, problem.k);
  for (const Plan& plan : rank_plans(problem, hardware)) {
    const std::size_t before = seen.size();
    seen.merge(traits_of(plan));
    if (seen.size() == before) continue;
    EXPECT_TRUE(expected.in_order(sum_order(problem, plan), model, problem.output) ==
                Replay(problem, plan, model, data).run())
        << name_of(problem.input) << ' ' << plan.variant.name();
  }
}

GemmProblem problem_of(Type input, int m, int n, int k, Type sums = Type::fp32) {
  GemmProblem problem = make_gemm_problem(input, m, n, k);
  problem.accumulator = problem.output = sums;
  return problem;
}

TEST(SumOrder, GivesTheBitsOfAReplayOfTheSchedule) {
  std::set<std::string> seen;
  expect_replays(problem_of(Type::bf16, 70, 530, 1500), testing::few_sms, seen);
  expect_replays(problem_of(Type::bf16, 9, 20, 9000), testing::h100, seen);
  EXPECT_THAT(seen, ::testing::SizeIs(9));
}

TEST(SumOrder, HoldsInEveryType) {
  std::vector problems{problem_of(Type::tf32, 20, 1250, 500), problem_of(Type::e4m3, 20, 1250, 300),
                       problem_of(Type::e5m2, 20, 1250, 300),
                       problem_of(Type::fp16, 20, 1250, 700, Type::fp16)};
  problems[1].fast_accumulation = true;
  for (const GemmProblem& problem : problems) {
    std::set<std::string> seen;
    expect_replays(problem, testing::few_sms, seen);
    EXPECT_TRUE(seen.contains("waves")) << name_of(problem.input);
  }
}

TEST(SumOrder, NamesTheUnitOfEachPortableKernel) {
  const portable::Gpu h200{90, 90, {132, 227 << 10}};
  const auto orders = [&](Type input, int side, int k) {
    const GemmProblem problem = problem_of(input, side, side, k);
    std::set<std::tuple<std::string, int, bool>> kinds;
    for (const portable::Choice& choice : rank_choices(problem, h200)) {
      const SumOrder order = sum_order(problem, choice, h200);
      EXPECT_THAT(order.patches.at(0).stretches, ::testing::SizeIs(choice.splits));
      kinds.emplace(order.unit, order.promote, choice.splits > 1);
    }
    return kinds;
  };
  using ::testing::ElementsAre, ::testing::FieldsAre;
  EXPECT_THAT(orders(Type::bf16, 2560, 2560),
              ElementsAre(FieldsAre("fma", 0, false), FieldsAre("mma", 0, false)));
  EXPECT_THAT(orders(Type::e4m3, 64, 9000),
              ElementsAre(FieldsAre("fma", 0, false), FieldsAre("fma", 0, true),
                          FieldsAre("mma", 32, false), FieldsAre("mma", 32, true)));
  EXPECT_THROW(sum_order_of_variant(problem_of(Type::tf32, 4, 4, 4), "mma-gemv"), Unsupported);
}

}  // namespace
}  // namespace matdyno::cuda::hopper
