#include "backends/cuda/gemm/hopper/layer/group_order.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <tuple>
#include <vector>

#include "backends/cuda/gemm/hopper/layer/plan.hpp"
#include "tests/backends/cuda/hopper_gemm/hardware.hpp"

namespace matdyno::cuda::hopper {
namespace {

using Turns = std::vector<GroupWork>;

/// A random grouped product, and what each worker finds when it follows the list.
struct Deal {
  Deal(unsigned seed, bool shared_tail) {
    std::mt19937 random(seed);
    sizes.resize(1 + (random() % 40));
    const unsigned most_rows = 20U << (random() % 6);
    for (int& rows : sizes) rows = random() % 5 == 0 ? 0 : static_cast<int>(random() % most_rows);
    GemmProblem p = make_gemm_problem(Type::bf16, 1 + std::reduce(sizes.begin(), sizes.end()),
                                      256 * static_cast<int>(1 + (random() % 12)),
                                      64 * static_cast<int>(48 + (random() % 80)));
    p.groups = std::ssize(sizes);
    Plan plan = make_plan(p, {.tile = {128, 256}, .shared_tail = shared_tail},
                          seed % 2 == 0 ? testing::h100 : testing::few_sms)
                    .value();
    plan.skips_idle_rows = true;
    cut = cut_groups(p, plan);
    room = room_for_groups(p, plan);
    follow(listed());
  }

  std::vector<int> sizes;
  GroupCut cut;
  GroupRoom room;
  GroupHeader header;
  std::vector<Turns> workers;

 private:
  Turns listed() {
    std::vector<Group> groups;
    TileCount total;
    for (int first_row = 0; const int rows : sizes) {
      groups.push_back({static_cast<int>(groups.size()), first_row, rows, total});
      first_row += rows;
      total += cut.tiles_of(rows);
    }
    const GroupOrder order(cut, total);
    header = order.header();
    const std::size_t turns = (room.list_bytes - sizeof(GroupHeader)) / sizeof(GroupWork);
    // What lands in the spare half is cut off, and then missed.
    Turns list(2 * turns);
    for (const Group& group : groups) {
      for (int index = 0; index < cut.tiles_of(group.rows).all; ++index)
        order.list_tile(group, index, list.data());
    }
    list.resize(turns);
    return list;
  }

  void follow(const Turns& list) {
    for (int worker = 0; worker < header.workers; ++worker) {
      Turns& turns = workers.emplace_back();
      for (int turn = worker; turns.empty() || !turns.back().last; turn += cut.workers)
        turns.push_back(list.at(turn));
    }
  }
};

TEST(GroupOrder, MultipliesEveryBlockOfEveryTileOnce) {
  using Block = std::tuple<int, int, int, int, int>;
  for (unsigned seed = 0; seed < 120; ++seed) {
    const Deal deal(seed, seed % 3 != 0);
    std::vector<Block> wanted, done;
    for (int group = 0, first = 0; group < deal.cut.groups; first += deal.sizes[group++]) {
      for (int row = 0; row < deal.sizes[group]; row += 128) {
        for (int i = 0; i < deal.cut.cols * deal.cut.k_blocks; ++i) {
          wanted.emplace_back(group, first + row, std::min(128, deal.sizes[group] - row),
                              i / deal.cut.k_blocks, i % deal.cut.k_blocks);
        }
      }
    }
    for (const Turns& turns : deal.workers) {
      for (const GroupWork& work : turns) {
        ASSERT_GT(work.k_count, 0) << seed;
        for (int block = work.k_begin; block < work.k_begin + work.k_count; ++block)
          done.emplace_back(work.group, work.first_row, work.rows, work.col, block);
      }
    }
    std::ranges::sort(done);
    ASSERT_TRUE(done == wanted) << seed;
  }
}

TEST(GroupOrder, OwnersAddThePiecesOfTheirOwnTileFromEarlierWorkers) {
  int owners = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    const Deal deal(seed, true);
    std::map<int, std::pair<int, int>> sent;
    for (const Turns& turns : deal.workers) {
      for (const GroupWork& work : turns) {
        const std::pair tile(work.first_row, work.col);
        if (work.role == Role::helper) {
          ASSERT_LT(work.piece, deal.room.pieces) << seed;
          ASSERT_TRUE(sent.emplace(work.piece, tile).second) << seed;
        } else if (work.role == Role::owner) {
          ++owners;
          for (int i = 0; i < deal.header.pieces_per_tile; ++i) {
            ASSERT_EQ(sent.at(work.piece + i), tile) << seed;
            sent.erase(work.piece + i);
          }
        }
      }
    }
    EXPECT_TRUE(sent.empty()) << seed;
  }
  EXPECT_GT(owners, 1000);
}

TEST(GroupOrder, KeepsTheWorkersWithinOneLightTileOfEachOther) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    const Deal deal(seed, false);
    if (deal.header.workers < deal.cut.workers) continue;
    std::vector<int> light(deal.workers.size());
    for (std::size_t wave = 0; wave < deal.workers.back().size(); ++wave) {
      for (std::size_t worker = 0; worker < light.size(); ++worker)
        light[worker] += deal.workers[worker].at(wave).rows <= 64 ? 1 : 0;
      ASSERT_LE(std::ranges::max(light) - std::ranges::min(light), 1) << seed;
    }
  }
}

}  // namespace
}  // namespace matdyno::cuda::hopper
