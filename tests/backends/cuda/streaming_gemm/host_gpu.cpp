#include "tests/backends/cuda/streaming_gemm/host_gpu.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>
#include <utility>

#include "base/formats.hpp"
#include "tests/backends/gpu/block_threads.hpp"

namespace matdyno::host_gpu {

Index thread_index, block_index, block_size;

namespace {

constexpr int lanes = 32;
constexpr int poison = 0xff;

struct Copy {
  void* to;
  int bytes;
  std::array<unsigned char, 16> data;
};

struct Thread {
  std::vector<Copy> copies;
  std::size_t committed = 0;
  bool has_waited = false;
};

const Grid* current = nullptr;
alignas(128) std::array<unsigned char, 256 << 10> shared;
std::array<Thread, scripted::most_threads> threads;

void require(bool holds, const char* fault) {
  if (holds) return;
  std::fprintf(stderr, "thread %u of block %u %s\n", thread_index.x, block_index.x, fault);
  std::abort();
}

void require_global(const void* address, std::size_t bytes, std::size_t alignment,
                    const std::vector<Region>& regions) {
  const auto at = reinterpret_cast<std::uintptr_t>(address);
  require(threads[thread_index.x].has_waited, "touched memory before earlier kernels had ended");
  require(at % alignment == 0, "made a misaligned access to global memory");
  const auto holds_it = [&](const Region& region) {
    const auto start = reinterpret_cast<std::uintptr_t>(region.data());
    return at >= start && at + bytes <= start + region.size();
  };
  require(std::ranges::any_of(regions, holds_it), "went outside its arrays");
}

/// Gives every lane the values of all. The first lane is on to the next exchange while the last
/// still needs this one's.
template <class Value>
const std::array<Value, lanes>& exchange(const Value& own) {
  static std::array<std::array<Value, lanes>, 2> both;
  auto& values = both[scripted::wavefront_phase()];
  values[thread_index.x % lanes] = own;
  scripted::wait_for_wavefront();
  return values;
}

}  // namespace

void run(const Grid& grid, const std::function<void()>& kernel) {
  current = &grid;
  block_size.x = grid.threads;
  std::vector<unsigned> order(grid.blocks);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::minstd_rand(grid.seed + 1));
  for (const unsigned block : order) {
    block_index.x = block;
    std::fill_n(shared.begin(), grid.shared_bytes, poison);
    scripted::run_block(
        grid.threads, lanes, [](unsigned thread) { thread_index.x = thread; },
        [&] {
          threads[thread_index.x].has_waited = false;
          kernel();
          require(threads[thread_index.x].copies.empty(), "ended with copies under way");
        });
  }
}

void follow_earlier_kernels() { threads[thread_index.x].has_waited = true; }

void prefetch_line(const void* address) {
  const bool had_waited = std::exchange(threads[thread_index.x].has_waited, true);
  to_read(address, 1);
  threads[thread_index.x].has_waited = had_waited;
}

void* in_shared(std::uint32_t address, std::size_t bytes) {
  require(address % bytes == 0, "made a misaligned access to shared memory");
  require(address >= shared_start && address + bytes <= shared_start + current->shared_bytes,
          "went outside its shared memory");
  return &shared[address - shared_start];
}

const void* to_read(const void* address, std::size_t bytes) {
  require_global(address, bytes, bytes, current->readable);
  return address;
}

void* to_write(void* address, std::size_t bytes) {
  require_global(address, bytes, bytes, current->writable);
  return address;
}

void start_copy(std::uint32_t to, const void* from, int bytes, int real_bytes) {
  require(real_bytes >= 0 && real_bytes <= bytes, "asked for a copy of an impossible size");
  require(reinterpret_cast<std::uintptr_t>(from) % bytes == 0, "made a misaligned copy");
  Copy copy{.to = in_shared(to, bytes), .bytes = bytes, .data = {}};
  if (real_bytes > 0) {
    // compute-sanitizer stops at a copy that leaves its array, however little of it is read.
    require_global(from, bytes, bytes, current->readable);
    std::memcpy(copy.data.data(), from, real_bytes);
  }
  std::memset(copy.to, poison, bytes);
  threads[thread_index.x].copies.push_back(copy);
}

void commit_copies() {
  Thread& thread = threads[thread_index.x];
  thread.committed = thread.copies.size();
}

void finish_committed_copies() {
  auto& [copies, committed, has_waited] = threads[thread_index.x];
  for (const Copy& copy : std::span(copies).first(committed))
    std::memcpy(copy.to, copy.data.data(), copy.bytes);
  copies.erase(copies.begin(), copies.begin() + committed);
  committed = 0;
}

// Lanes 8i to 8i + 7 give the rows of matrix i. Lane 4g + t gets elements 2t and 2t + 1 of row g,
// or if transposed of column g.
std::array<std::uint32_t, 4> load_matrices(std::uint32_t row, bool transposed) {
  std::array<std::uint16_t, 8> own{};
  std::memcpy(own.data(), in_shared(row, sizeof own), sizeof own);
  const auto& rows = exchange(own);
  const unsigned g = thread_index.x % lanes / 4;
  const unsigned t = thread_index.x % 4;
  std::array<std::uint32_t, 4> registers{};
  for (unsigned i = 0; i < 4; ++i) {
    for (unsigned e = 0; e < 2; ++e) {
      const std::uint32_t bits =
          transposed ? rows[8 * i + 2 * t + e][g] : rows[8 * i + g][2 * t + e];
      registers[i] |= bits << 16 * e;
    }
  }
  return registers;
}

// Lane 4g + t holds part t of each half of k: in a's registers for rows g, g + 8, g, g + 8, and in
// b's for column g. It gets the sums of rows g and g + 8 in columns 2t and 2t + 1.
std::array<double, 4> mma(Type type, const void* a, const void* b) {
  struct Factors {
    std::array<std::array<double, 4>, 4> a;
    std::array<std::array<double, 4>, 2> b;
  };
  const int per_register = std::max(4 / size_of(type), 1);
  Factors own{};
  for (int e = 0; e < per_register; ++e) {
    for (int i = 0; i < 4; ++i) own.a[i][e] = load_element(a, type, i * per_register + e);
    for (int i = 0; i < 2; ++i) own.b[i][e] = load_element(b, type, i * per_register + e);
  }
  const auto& all = exchange(own);
  const unsigned g = thread_index.x % lanes / 4;
  const unsigned t = thread_index.x % 4;
  std::array<double, 4> sums{};
  for (unsigned i = 0; i < 4; ++i) {
    for (unsigned part = 0; part < 8; ++part) {
      const auto& of_a = all[4 * g + part % 4].a[part / 4 * 2 + i / 2];
      const auto& of_b = all[4 * (2 * t + i % 2) + part % 4].b[part / 4];
      for (int e = 0; e < per_register; ++e) sums[i] += of_a[e] * of_b[e];
    }
  }
  return sums;
}

}  // namespace matdyno::host_gpu
