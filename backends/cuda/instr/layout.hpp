#pragma once

#include <cstddef>
#include <vector>

#include "backends/cuda/instr/catalogue.hpp"
#include "backends/gpu/instr/probe_layout.hpp"

// Where a probe finds each element of its matrices. A fragment is stored register by register, each
// register thread by thread. A is m by stored k, B is n by k, and the accumulator m by n.

namespace matdyno::cuda {

/// Byte offsets in the buffer of A and B.
constexpr int a_fragment_offset = 0;
constexpr int metadata_offset = 3072;
constexpr int b_fragment_offset = 4096;
constexpr int tile_offset = 8192;

/// The tile in shared memory has swizzled rows of 128 bytes: a row of B, then one of A.
constexpr int tile_row_bytes = 128;
constexpr int tile_a_column = 64;

using gpu::Slot;
using gpu::sparse_metadata;

std::vector<Slot> a_slots(const Row& row);
std::vector<Slot> b_slots(const Row& row);
std::vector<Slot> accumulator_slots(const Row& row);

int tile_bytes(const Row& row);

/// The size of one chain's accumulator.
int accumulator_bytes(const Row& row);

/// The k that a stored column of A stands for.
int dense_column(const Row& row, int stored_column);

gpu::ProbeLayout layout_of(const Row& row);

}  // namespace matdyno::cuda
