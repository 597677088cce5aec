#pragma once

// Runs a CUDA kernel on the host. It ends the program at any access that is misaligned, lies
// outside the launch's arrays or shared memory, or comes before the wait for earlier kernels.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "matdyno/type.hpp"

namespace matdyno::host_gpu {

using Region = std::span<const unsigned char>;

struct Grid {
  unsigned blocks = 0;
  int threads = 0, shared_bytes = 0;
  std::vector<Region> readable, writable;
  unsigned seed = 0;  ///< Of the order of the blocks.
};

/// Every block finds NaNs in its shared memory.
void run(const Grid& grid, const std::function<void()>& kernel);

struct Index {
  unsigned x = 0;
};

extern Index thread_index, block_index, block_size;

/// Not zero, so that a kernel must ask for it.
constexpr std::uint32_t shared_start = 1024;

void follow_earlier_kernels();

/// May come before that.
void prefetch_line(const void* address);

// These return the place to access. `bytes` is also the alignment that it needs.
void* in_shared(std::uint32_t address, std::size_t bytes);
const void* to_read(const void* address, std::size_t bytes);
void* to_write(void* address, std::size_t bytes);

/// The target holds NaNs until the thread finishes its copies. Only `real_bytes` are read.
void start_copy(std::uint32_t to, const void* from, int bytes, int real_bytes);
void commit_copies();
void finish_committed_copies();

/// `ldmatrix.x4`, of the calling warp.
std::array<std::uint32_t, 4> load_matrices(std::uint32_t row, bool transposed);

/// The lane's part of a product of 16×8 sums. `a` has four registers, and `b` two.
std::array<double, 4> mma(Type type, const void* a, const void* b);

}  // namespace matdyno::host_gpu
