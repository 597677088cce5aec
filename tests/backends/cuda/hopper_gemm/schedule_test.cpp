#include <gtest/gtest.h>

#include <algorithm>
#include <climits>
#include <random>
#include <vector>

#include "backends/cuda/gemm/hopper/cost_model.hpp"
#include "tests/backends/cuda/hopper_gemm/hardware.hpp"

namespace matdyno::cuda::hopper {
namespace {

using testing::h100;
using testing::h100_slice;

TEST(Divisor, AgreesWithDivision) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 5000; ++trial) {
    const int value = trial < 300 ? trial + 1 : static_cast<int>(random() >> (2 + trial % 28)) + 1;
    const Divisor divisor(value);
    const int last_multiple = INT_MAX / value * value;
    for (const int x : {0, value - 1, value, last_multiple - 1, last_multiple, INT_MAX}) {
      ASSERT_EQ(divisor.quotient(x), x / value) << x << " / " << value;
      ASSERT_EQ(divisor.remainder(x), x % value) << x << " % " << value;
    }
  }
}

/// Calls `visit(worker, work)` as the kernel's blocks would meet their work.
template <class Visit>
void walk(const Schedule& schedule, Visit visit, int parts = 1) {
  for (int worker = 0; worker < schedule.workers; ++worker) {
    ASSERT_TRUE(schedule.has_work(worker, worker)) << "worker " << worker << " is idle";
    for (int turn = worker; schedule.has_work(worker, turn);
         turn = schedule.next_turn(worker, turn)) {
      for (int part = 0; part < parts; ++part) visit(worker, schedule.work(worker, turn, part));
    }
  }
}

void expect_each_block_once(const GemmProblem& problem, const Plan& plan) {
  const Schedule& schedule = plan.schedule;
  const int tiles = schedule.layer_tiles.value();
  std::vector<int> multiplied(problem.batch * tiles * schedule.k_blocks);
  std::vector<int> stored(problem.batch * plan.variant.splits * tiles);
  walk(
      schedule,
      [&](int, const Work& work) {
        ASSERT_GT(work.k_count, 0);
        ASSERT_LT(work.col, schedule.cols);
        const int tile = (work.row * schedule.cols) + work.col;
        for (int k = work.k_begin; k < work.k_begin + work.k_count; ++k) {
          ++multiplied.at((((work.batch * tiles) + tile) * schedule.k_blocks) + k);
        }
        if (work.role != Role::helper) ++stored.at((work.layer * tiles) + tile);
      },
      plan.variant.parts);
  EXPECT_EQ(multiplied, std::vector(multiplied.size(), 1));
  EXPECT_EQ(stored, std::vector(stored.size(), plan.variant.parts));
}

/// An owner must wait only for lower workers, and for pieces of its own tile.
void expect_pieces_reach_owners(const Schedule& schedule) {
  std::vector<std::vector<Work>> sent(schedule.pieces());
  int received = 0;
  walk(schedule, [&](int, const Work& work) {
    if (work.role == Role::helper) sent.at(work.piece).push_back(work);
    for (int part = 0; work.role == Role::owner && part < schedule.pieces_per_tile; ++part) {
      const std::vector<Work>& pieces = sent.at(work.piece + part);
      ASSERT_EQ(pieces.size(), 1);
      EXPECT_EQ(std::tie(pieces[0].layer, pieces[0].row, pieces[0].col),
                std::tie(work.layer, work.row, work.col));
      ++received;
    }
  });
  EXPECT_EQ(received, schedule.pieces());
}

/// Their narrow fields must lose nothing.
void expect_openings_match(const Schedule& schedule, int parts) {
  const std::vector<Opening> openings = openings_of(schedule, parts);
  ASSERT_EQ(openings.size(), schedule.workers * parts);
  ASSERT_LE(openings.size(), most_sms);
  const auto fields = [](const auto& of) {
    return std::array<int, 5>{of.row, of.col, of.batch, of.k_begin, of.k_count};
  };
  for (int index = 0; index < std::ssize(openings); ++index) {
    const int worker = index / parts;
    EXPECT_EQ(fields(openings[index]), fields(schedule.work(worker, worker, index % parts)));
    EXPECT_EQ(openings[index].last, schedule.is_last(worker, worker));
  }
}

TEST(Schedule, OpeningsHoldTheFirstWorkOfProblemsWithManyTiles) {
  for (const auto& [m, n, batch] : {std::array{100000, 64, 1}, std::array{64, 100000, 1},
                                    std::array{40000, 40000, 1}, std::array{64, 64, 5000}}) {
    for (const Plan& plan :
         rank_plans(make_gemm_problem(Type::bf16, m, n, 512, Layout::tn, batch), h100))
      expect_openings_match(plan.schedule, plan.variant.parts);
  }
}

TEST(Schedule, CoversEveryProductExactlyOnce) {
  std::mt19937 random(2);
  const auto size = [&] { return 1 + static_cast<int>(random() % (64U << random() % 7)); };
  int tails = 0;
  int splits = 0;
  int joins = 0;
  for (int trial = 0; trial < 40; ++trial) {
    const std::array sizes{size(), size(), size()};
    const GemmProblem problem =
        make_gemm_problem(Type::bf16, sizes[0], sizes[1], sizes[2], Layout::tn, 1 + trial % 3);
    const std::vector<Plan> plans = rank_plans(problem, trial % 2 == 0 ? h100 : h100_slice);
    for (int pick = 0; pick < 15; ++pick) {
      const Plan& plan = plans.at(random() % plans.size());
      SCOPED_TRACE(::testing::PrintToString(sizes) + " " + plan.variant.name());
      expect_each_block_once(problem, plan);
      expect_pieces_reach_owners(plan.schedule);
      expect_openings_match(plan.schedule, plan.variant.parts);
      tails += plan.variant.shared_tail ? 1 : 0;
      splits += plan.variant.splits > 1 ? 1 : 0;
      joins += plan.variant.parts > 1 ? 1 : 0;
    }
  }
  EXPECT_GT(tails, 20);
  EXPECT_GT(splits, 20);
  EXPECT_GT(joins, 20);
}

TEST(Schedule, SharingTheTailShortensTheLongestWorker) {
  // 144 tiles for 66 pairs of blocks: two waves, and a third that is nearly empty.
  const GemmProblem problem = make_gemm_problem(Type::bf16, 3072, 3072, 4096);
  const auto longest = [&](bool shared) {
    const Variant variant{.tile = {128, 256}, .cluster_rows = 2, .shared_tail = shared};
    const Schedule schedule = make_schedule(problem, variant, h100).value();
    std::vector<int> blocks(schedule.workers);
    walk(schedule, [&](int worker, const Work& work) { blocks[worker] += work.k_count; });
    return std::ranges::max(blocks);
  };
  EXPECT_EQ(longest(false), 3 * 64);
  EXPECT_LT(longest(true), 2.35 * 64);
}

TEST(Schedule, CutsMorePiecesWhereHelpersAreFewerThanOwners) {
  // With one piece each, the owners of 71 tiles would keep two thirds of k.
  const GemmProblem problem = make_gemm_problem(Type::fp32, 71 * 128, 128, 5120);
  const Variant variant{.tile = {128, 128, Form::fma}, .shared_tail = true};
  const Schedule schedule = make_schedule(problem, variant, h100).value();
  EXPECT_GT(schedule.pieces_per_tile * schedule.piece_depth, 0.4 * schedule.k_blocks);
}

}  // namespace
}  // namespace matdyno::cuda::hopper
