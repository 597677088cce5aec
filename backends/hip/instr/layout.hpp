#pragma once

#include <vector>

#include "backends/gpu/instr/probe_layout.hpp"
#include "backends/hip/instr/catalogue.hpp"

// Which lane and register hold each element of an instruction's matrices.

namespace matdyno::hip {

enum class Operand : std::uint8_t { a, b, accumulator };

/// A fragment is stored lane by lane, with each lane's registers together. A is m by stored k, B is
/// n by k, and the accumulator m by n. Several blocks are stacked one below the other.
struct Fragment {
  int registers = 0;  ///< Of 32 bits, in each lane.
  std::vector<gpu::Slot> slots;
};

/// For rocWMMA, whose fragments are its own secret, the matrix row by row.
Fragment fragment_of(const Row& row, Operand operand);

/// The k that a stored column of A stands for, under `gpu::sparse_metadata`.
int dense_column(const Row& row, int stored_column);

/// Byte offsets in a probe's inputs. `extra` is each lane's sparsity indices or block scales.
constexpr int a_offset = 0;
constexpr int b_offset = 2048;
constexpr int extra_offset = 4096;

gpu::ProbeLayout layout_of(const Row& row);

}  // namespace matdyno::hip
