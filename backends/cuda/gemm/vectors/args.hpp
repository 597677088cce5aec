#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "backends/cuda/gemm/matrix.hpp"
#include "backends/cuda/gemm/streaming/launch.hpp"

// An fp32 or fp64 matrix times a few vectors. The matrix goes straight into registers whichever way
// it lies, and only the vectors pass through shared memory.
namespace matdyno::cuda::vectors {

constexpr int threads = 128;
constexpr int loads = 8;  ///< Chunks of the matrix that each thread has in flight.

/// A kernel takes as many vectors as these, or fewer. The sums of 16 doubles would spill.
inline constexpr std::array counts{1, 4, 8, 16};
constexpr int most_vectors(int size) { return 64 / size; }

/// How a block divides a step of `rows()` by `depth()` elements of the matrix among its threads.
struct Shape {
  int size = 0;  ///< Of an element.
  int vectors = 0;
  bool k_major = true;

  [[nodiscard]] constexpr int chunk() const { return vector_bytes / size; }
  [[nodiscard]] constexpr int own_rows() const { return k_major ? 4 : chunk(); }
  [[nodiscard]] constexpr int own_k() const { return loads * chunk() / own_rows(); }

  /// Long pieces of a line are read fastest, but more vectors need more rows to share them.
  [[nodiscard]] constexpr int threads_k() const {
    return k_major ? threads / std::max(vectors, 4) : 4;
  }
  [[nodiscard]] constexpr int threads_rows() const { return threads / threads_k(); }
  [[nodiscard]] constexpr int rows() const { return threads_rows() * own_rows(); }
  [[nodiscard]] constexpr int depth() const { return threads_k() * own_k(); }
  [[nodiscard]] constexpr int outputs() const { return rows() * vectors; }
  [[nodiscard]] constexpr int own_outputs() const { return std::max(outputs() / threads, 1); }

  /// Of each output, when parts of k are added.
  [[nodiscard]] constexpr int parts_at_once() const { return std::min(32 / own_outputs(), 8); }

  /// The blocks that an SM's registers hold.
  [[nodiscard]] constexpr int resident() const {
    const int sum_registers = own_rows() * vectors * size / 4;
    return sum_registers <= 8 ? 6 : sum_registers <= 16 ? 5 : sum_registers <= 32 ? 4 : 3;
  }

  // Shared memory holds two steps of the vectors, and later the sums of all threads. The padding
  // spreads them over the banks.
  [[nodiscard]] constexpr int vector_pitch() const { return depth() * size + vector_bytes; }
  [[nodiscard]] constexpr int sums_pitch() const { return (outputs() + 1) * size; }
  [[nodiscard]] constexpr int shared_bytes() const {
    return std::max(2 * vectors * vector_pitch(), threads_k() * sums_pitch());
  }
};

/// Distances are in elements.
struct Lines {
  const void* data = nullptr;
  std::int64_t layer_stride = 0;
  int stride = 0;
  int count = 0;  ///< Of rows or vectors, each k long.
  bool k_major = true;
};

struct Strides {
  std::int64_t layer = 0, vector = 0, row = 0;
};

/// The grid is tiles of rows × splits of k × batch, in one dimension.
struct Args {
  Lines matrix, vectors;
  bool aligned = false;  ///< Every line of the matrix starts on a chunk.
  int k = 0, k_per_split = 0;
  unsigned tiles = 0, splits = 0;

  const void* c = nullptr;  ///< Null when beta is zero.
  void* d = nullptr;
  Strides c_strides, d_strides;
  double alpha = 1, beta = 0;

  unsigned* arrivals = nullptr;  ///< For each tile. They are zero between launches.
  void* parts = nullptr;
  const std::uint32_t* wanted = nullptr;  ///< See `StandbyGemm`.
};

streaming::Entry<Args> kernel_for(const Shape& shape);

}  // namespace matdyno::cuda::vectors
