#include "backends/cuda/instr/layout.hpp"

#include <algorithm>
#include <utility>

namespace matdyno::cuda {
namespace {

using Position = std::pair<int, int>;

// A thread's part of a fragment: its `index`th element, counted over all its registers.
struct Held {
  int warp;
  int lane;
  int index;
};

template <typename PositionOf>
std::vector<Slot> fragment(const Row& row, int offset, int registers, int bits, PositionOf where) {
  const int per_register = row.register_bits() / bits;
  std::vector<Slot> slots;
  int bit = offset * 8;
  for (int r = 0; r < registers; ++r) {
    for (int thread = 0; thread < row.threads(); ++thread) {
      for (int i = 0; i < per_register; ++i, bit += bits) {
        const auto [y, x] = where(Held{thread / 32, thread % 32, (r * per_register) + i});
        slots.push_back({static_cast<std::size_t>(bit), y, x});
      }
    }
  }
  return slots;
}

template <typename BitOf>
std::vector<Slot> matrix(int rows, int columns, BitOf bit_of) {
  std::vector<Slot> slots;
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < columns; ++x)
      slots.push_back({static_cast<std::size_t>(bit_of(y, x)), y, x});
  }
  return slots;
}

// The 16-byte chunks of a row are permuted by its number. Elements narrower than their room lie
// together at the start of their chunk.
std::vector<Slot> in_tile(const Row& row, int first_byte, int rows, int columns, int bits) {
  const int per_chunk = 128 / row.input_bits();
  return matrix(rows, columns, [=](int y, int x) {
    const int chunk = ((first_byte / 16) + (x / per_chunk)) ^ (y % 8);
    return ((tile_offset + (y * tile_row_bytes) + (chunk * 16)) * 8) + (x % per_chunk * bits);
  });
}

// The pattern of every `mma` and `wgmma` fragment. A quad holds one row, each of its threads `run`
// neighbouring elements; further runs go 8 rows down if the warp has 16, then to the right.
Position by_quads(Held held, int run, int rows) {
  const int halves = rows > 8 ? 2 : 1;
  const int step = held.index / run;
  return {(held.warp * 16) + (held.lane / 4) + (step % halves * 8),
          (((step / halves * 4) + (held.lane % 4)) * run) + (held.index % run)};
}

Position quad_pair_row(Held held) { return {(held.lane % 4) + (held.lane / 16 * 4), held.index}; }

Position quad_pair_fp32(Held held) {
  return {(held.lane & 1) + (held.index & 2) + (held.lane / 16 * 4),
          (held.index & 5) + (held.lane & 2)};
}

struct Input {
  int offset;
  int tile_column;
  int registers;
  int rows;
  int columns;
  int bits;
};

std::vector<Slot> input_slots(const Row& row, const Input& in) {
  if (row.family == Family::wmma) return gpu::row_major(in.offset, in.rows, in.columns, in.bits);
  if (in.registers == 0) return in_tile(row, in.tile_column, in.rows, in.columns, in.bits);
  const int room = row.input_bits();
  auto slots = fragment(row, in.offset, in.registers, room, [&](Held held) {
    return row.by_quad_pairs() ? quad_pair_row(held)
                               : by_quads(held, row.register_bits() / room, in.rows);
  });
  // In a byte of its own, a 4-bit float stands in the middle.
  if (room == 8 && in.bits == 4) {
    for (Slot& slot : slots) slot.bit += 2;
  }
  return slots;
}

}  // namespace

std::vector<Slot> a_slots(const Row& row) {
  return input_slots(
      row, {a_fragment_offset, tile_a_column, row.a_registers, row.m, row.stored_k(), row.a.bits});
}

std::vector<Slot> b_slots(const Row& row) {
  return input_slots(row, {b_fragment_offset, 0, row.b_registers, row.n, row.k, row.b.bits});
}

std::vector<Slot> accumulator_slots(const Row& row) {
  const int bits = row.accumulator.bits;
  if (row.family == Family::wmma) return gpu::row_major(0, row.m, row.n, bits);
  return fragment(row, 0, row.c_registers, bits, [&](Held held) -> Position {
    if (row.family == Family::tcgen05 || row.family == Family::fma) {
      return {(held.warp * 32) + held.lane, held.index};
    }
    if (!row.by_quad_pairs()) return by_quads(held, 2, row.m);
    return bits == 16 ? quad_pair_row(held) : quad_pair_fp32(held);
  });
}

int tile_bytes(const Row& row) {
  return row.reads_shared() ? std::max(row.m, row.n) * tile_row_bytes : 0;
}

int accumulator_bytes(const Row& row) {
  return row.c_registers * row.threads() * row.register_bits() / 8;
}

int dense_column(const Row& row, int stored_column) {
  if (!row.sparse()) return stored_column;
  // A group is 1 of 2 for tf32, 4 of 8 for packed 4-bit types, and otherwise 2 of 4.
  const int kept = row.input_bits() == 32 ? 1 : std::max(2, 16 / row.input_bits());
  return (stored_column / kept * 2 * kept) + kept + (stored_column % kept);
}

gpu::ProbeLayout layout_of(const Row& row) {
  using Operation = gpu::ProbeLayout::Operation;
  gpu::ProbeLayout layout{.m = row.m,
                          .n = row.n,
                          .k = row.k,
                          .a = row.a,
                          .b = row.b,
                          .accumulator = row.accumulator,
                          .inputs = gpu::Bytes(tile_offset + tile_bytes(row)),
                          .accumulator_slots = accumulator_slots(row),
                          .accumulator_bytes = accumulator_bytes(row)};
  if (row.family == Family::fma) {
    layout.operation = Operation::square;
    layout.b_slots = layout.accumulator_slots;
    for (Slot& slot : layout.b_slots) slot.bit += 8 * b_fragment_offset;
    return layout;
  }
  if (row.spells(".xor")) layout.operation = Operation::differences;
  for (int i = 0; i < row.stored_k(); ++i) layout.dense_columns.push_back(dense_column(row, i));
  layout.a_slots = a_slots(row);
  layout.b_slots = b_slots(row);
  std::fill(&layout.inputs[metadata_offset], &layout.inputs[b_fragment_offset],
            sparse_metadata & 0xff);
  return layout;
}

}  // namespace matdyno::cuda
