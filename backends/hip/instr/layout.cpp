#include "backends/hip/instr/layout.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace matdyno::hip {
namespace {

using Position = std::pair<int, int>;

/// What each lane holds: `count` elements, each in `bits` of its registers.
struct Holding {
  int count;
  int bits;
  std::function<Position(int lane, int index)> position;
};

struct Input {
  int rows;
  int depth;
  int bits;
};

// The rows go across the lanes. Each further group of lanes holds the next run of a row, and when
// the groups are used up the first goes on.
Holding in_runs(Input input, int lanes, int longest_run) {
  const int groups = lanes / input.rows;
  const int count = input.depth / groups;
  const int run = std::min(count, longest_run);
  return {count, input.bits, [=](int lane, int index) -> Position {
            return {lane % input.rows,
                    (((index / run * groups) + (lane / input.rows)) * run) + (index % run)};
          }};
}

Holding input_holding(const Row& row, Operand operand) {
  const bool is_a = operand == Operand::a;
  const Input input{row.blocks * row.m, is_a ? row.stored_k() : row.k, row.a.bits};
  switch (row.generation) {
    case Generation::rdna3:  // Every 16 lanes hold the whole matrix.
      return {input.depth, input.bits,
              [](int lane, int index) { return Position{lane % 16, index}; }};
    case Generation::rdna4:
      return in_runs(input, 32, (row.sparse() && !is_a ? 128 : 64) / input.bits);
    default:
      return in_runs(input, 64, input.bits < 8 ? 32 : 128 / input.bits);
  }
}

// The columns go across the lanes. A lane holds strips of four rows, or of one for fp64.
Holding mfma_sums(const Row& row) {
  const int strip = row.accumulator.bits == 64 ? 1 : 4;
  const int m = row.m;
  const int n = row.n;
  const int blocks = row.blocks;
  return {blocks * m * n / 64, row.accumulator.bits, [=](int lane, int index) -> Position {
            const int group = lane / n;
            // Blocks of 4 by 4 lie side by side, and larger ones one after the other.
            if (m == 4) return {(group % blocks * m) + (group / blocks) + index, lane % n};
            return {(((index / strip * (64 / n)) + group) * strip) + (index % strip), lane % n};
          }};
}

Holding sums_holding(const Row& row) {
  const int bits = row.accumulator.bits;
  if (row.is_vector()) return {row.n, bits, [](int lane, int i) { return Position{lane, i}; }};
  if (!row.is_rdna()) return mfma_sums(row);
  if (row.generation == Generation::rdna4) {
    return {8, bits,
            [](int lane, int index) { return Position{lane / 16 * 8 + index, lane % 16}; }};
  }
  // A 16-bit sum takes the low half of a register.
  const int groups = row.lanes / 16;
  return {16 / groups, 32, [groups](int lane, int index) {
            return Position{(index * groups) + (lane / 16), lane % 16};
          }};
}

Fragment whole_matrix(const Row& row, Operand operand) {
  const bool sums = operand == Operand::accumulator;
  const int columns = sums ? row.n : row.k;
  const int bits = sums ? row.accumulator.bits : row.a.bits;
  return {row.m * columns * bits / (32 * row.lanes), gpu::row_major(0, row.m, columns, bits)};
}

std::vector<gpu::Slot> slots_at(int offset, Fragment fragment) {
  for (gpu::Slot& slot : fragment.slots) slot.bit += 8 * offset;
  return std::move(fragment.slots);
}

}  // namespace

Fragment fragment_of(const Row& row, Operand operand) {
  if (row.is_rocwmma()) return whole_matrix(row, operand);
  const Holding holding = operand == Operand::accumulator || row.is_vector()
                              ? sums_holding(row)
                              : input_holding(row, operand);
  // On RDNA 4, the upper lanes of 64 take over the later half of the registers that 32 would use.
  const bool halved = row.generation == Generation::rdna4 && row.lanes == 64 && !row.is_vector();
  Fragment fragment{std::max(1, holding.count * holding.bits / 32 / (halved ? 2 : 1))};
  const int count = fragment.registers * 32 / holding.bits;
  for (int lane = 0; lane < row.lanes; ++lane) {
    const int first = halved ? lane / 32 * count : 0;
    for (int i = 0; i < count && first + i < holding.count; ++i) {
      const auto [y, x] = holding.position(halved ? lane % 32 : lane, first + i);
      const std::size_t bit = (lane * fragment.registers * 32) + (i * holding.bits);
      fragment.slots.push_back({bit, y, x});
    }
  }
  return fragment;
}

int dense_column(const Row& row, int stored_column) {
  return row.sparse() ? (stored_column / 2 * 4) + 2 + (stored_column % 2) : stored_column;
}

gpu::ProbeLayout layout_of(const Row& row) {
  constexpr std::uint8_t scale_of_one = 0x7f;
  Fragment sums = fragment_of(row, Operand::accumulator);
  gpu::ProbeLayout layout{
      .m = row.m,
      .n = row.n,
      .k = row.k,
      .blocks = row.blocks,
      .a = row.a,
      .b = row.b,
      .accumulator = row.accumulator,
      .inputs = gpu::Bytes(extra_offset),
      .b_slots = slots_at(b_offset, fragment_of(row, Operand::b)),
      .accumulator_slots = std::move(sums.slots),
      .accumulator_bytes = 4 * sums.registers * row.lanes,
      // No manual says how often a sum is rounded; RDNA 3 does it after every two products.
      .roundings = std::max(1, row.stored_k() / 2),
      .flushes_subnormals = row.generation == Generation::cdna2,
      // RDNA 3 negates a term by inverting its bits, which is one too little.
      .subtracts_exactly = !row.is_rdna()};
  layout.inputs.resize(extra_offset + (4 * row.lanes),
                       row.block_scaled() ? scale_of_one : gpu::sparse_metadata & 0xff);
  if (row.is_vector()) {
    layout.operation = gpu::ProbeLayout::Operation::square;
    return layout;
  }
  layout.a_slots = slots_at(a_offset, fragment_of(row, Operand::a));
  for (int i = 0; i < row.stored_k(); ++i) layout.dense_columns.push_back(dense_column(row, i));
  return layout;
}

}  // namespace matdyno::hip
