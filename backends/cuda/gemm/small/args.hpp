#pragma once

#include <cstdint>

#include "backends/cuda/gemm/streaming/launch.hpp"
#include "matdyno/type.hpp"

// Batches of small matrices. A block takes several whole products, or one tile of a product with
// the whole of k. It copies the operands to shared memory, multiplies them there, and writes D.
// Its share of each array spans less than 2 GiB, so that offsets within it have 32 bits.
namespace matdyno::cuda::small {

constexpr int most_threads = 256;

/// The blocks of that size that an SM's registers hold.
constexpr int resident_blocks(Type input) { return input == Type::fp32 ? 3 : 4; }

/// How many k are multiplied at a time.
constexpr int step_of_k(Type input) {
  return input == Type::fp32 ? 4 : input == Type::fp64 ? 8 : 32 / size_of(input);
}

/// Whether `mma` on elements of `size` bytes can also go by squares of 32.
constexpr bool has_large_squares(int size) { return size == 2 || size == 4; }

/// What lets a kernel divide by multiplying. Dividend times divisor must be under 2³¹.
struct Divisor {
  int by = 1, negated = -1;
  std::uint32_t inverse = 1U << 31;

  constexpr Divisor() = default;
  constexpr explicit Divisor(int x) : by(x), negated(-x), inverse(INT32_MAX / x + 1U) {}
};

/// A or B. Its lines keep their direction in shared memory, where each starts on a chunk of 16
/// bytes and k is filled up with zeros. Distances are in bytes.
struct Operand {
  const unsigned char* data = nullptr;
  std::int64_t span = 0;  ///< To the end of the last line.
  std::uint64_t matrix_stride = 0;
  std::uint32_t line_stride = 0;
  bool k_major = true;
  bool aligned = false;   ///< Every line starts on a chunk in global memory too.
  bool whole = false;     ///< And ends on one.
  int dense_bytes = 0;    ///< A block's share, if that has no gaps.
  Divisor lines, chunks;  ///< What is copied of each matrix, and of each line.

  // In shared memory.
  std::uint32_t offset = 0, pitch = 0, matrix_pitch = 0, row_step = 0, k_step = 0;
};

/// Sums pass through shared memory, where they lie as D does within its chunks. They leave in
/// runs, which are rows or else the block's whole share of a dense D. Distances are in elements.
struct Output {
  const void* c = nullptr;  ///< Null when beta is zero.
  void* d = nullptr;
  std::uint64_t stride_c = 0, stride_d = 0;
  std::uint32_t ldc = 0, ldd = 0;
  double alpha = 1, beta = 0;
  Type type = Type::fp32;
  bool is_one_run = false;
  Divisor runs, chunks;  ///< Of each matrix, and of each run.

  // In shared memory.
  std::uint32_t offset = 0;  ///< In bytes.
  int pitch = 0, matrix_pitch = 0;
};

struct Args {
  Operand a, b;
  Output out;
  int m = 0, n = 0, k = 0, batch = 0;
  int tile_m = 0, tile_n = 0, matrices = 0;  ///< A block's share.
  unsigned tiles_m = 0, tiles_n = 0;
  /// A warp multiplies squares with this many sums on a side at a time, and in fp32 a thread.
  int side = 0;
  Divisor squares_m, squares_n;
  /// The blocks that the GPU holds at once. Each asks L2 for the operands of its successor.
  unsigned wave_blocks = 0;
  const std::uint32_t* wanted = nullptr;  ///< See `StandbyGemm`.
};

streaming::Entry<Args> kernel_for(Type input);

}  // namespace matdyno::cuda::small
