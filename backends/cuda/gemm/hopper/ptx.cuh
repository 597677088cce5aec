#pragma once

#include <cuda.h>

#include <cstdint>

#include "backends/gpu/early_start.cuh"

// Named wrappers of the PTX that the kernels use. Shared memory goes by 32-bit address.
namespace matdyno::cuda::hopper {

using gpu::let_next_kernel_start;
using gpu::prefetch_line;
using gpu::wait_for_earlier_kernels;

using Address = std::uint32_t;

/// True in one lane of the warp, always the same. Unlike a test of the lane's number, it lets the
/// compiler keep what follows in uniform registers.
__device__ inline bool elect_one() {
  std::uint32_t elected = 0;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }"
               : "=r"(elected));
  return elected != 0;
}

/// Where a block stands: `worker` numbers its cluster, and the rest places it there. A cluster may
/// have several `parts`, which each take their share of k.
struct Seat {
  int worker, row, col, part, rows, cols, parts;

  /// Within the part.
  [[nodiscard]] __device__ int rank() const { return row + (col * rows); }
  [[nodiscard]] __device__ int size() const { return rows * cols; }
  /// The number in the cluster of the part's first block.
  [[nodiscard]] __device__ int first_of_part() const { return part * size(); }
  /// From the cluster's place in the output to the block's, both in their own tiles.
  [[nodiscard]] __device__ int tile_row(int cluster_row) const {
    return (cluster_row * rows) + row;
  }
  [[nodiscard]] __device__ int tile_col(int cluster_col) const {
    return (cluster_col * cols) + col;
  }
};

/// The grid is a row of clusters, each 1, 2 or 4 blocks long. PTX's own numbers for a block's place
/// would each cost a division.
__device__ inline Seat find_seat() {
  int rows = 0;
  asm("mov.u32 %0, %%cluster_nctaid.x;" : "=r"(rows));
  const auto x = static_cast<int>(blockIdx.x);
  return {.worker = x >> (rows >> 1),
          .row = x & (rows - 1),
          .col = static_cast<int>(blockIdx.y),
          .part = static_cast<int>(blockIdx.z),
          .rows = rows,
          .cols = static_cast<int>(gridDim.y),
          .parts = static_cast<int>(gridDim.z)};
}

/// Makes new barriers visible to the cluster's other blocks and to the copy engine.
__device__ inline void publish_barriers() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

/// Waits for all threads of the cluster that have not ended.
__device__ inline void meet_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::
                   : "memory");
}

/// Every warp of the cluster calls it once, from wherever its role has taken it.
__device__ inline void sync_cluster(const Seat& seat) {
  if (seat.size() == 1) {
    asm volatile("bar.sync 0;" ::: "memory");
    return;
  }
  meet_cluster();
}

template <int Count>
__device__ void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Count));
}

template <int Count>
__device__ void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Count));
}

/// The first two warpgroups meet at a named barrier, where only the one that `waits` stops.
__device__ inline void meet_other_warpgroup(bool waits) {
  if (waits) {  // NOLINT(bugprone-branch-clone): it does not read the assembly.
    asm volatile("bar.sync 1, 256;");
  } else {
    asm volatile("bar.arrive 1, 256;");
  }
}

__device__ inline void meet_other_turners() { asm volatile("bar.sync 2, 128;" ::: "memory"); }

__device__ inline void barrier_init(Address barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

__device__ inline bool barrier_test(Address barrier, std::uint32_t parity) {
  std::uint32_t done = 0;
  asm volatile(
      "{ .reg .pred p; mbarrier.test_wait.parity.shared::cta.b64 p, [%1], %2;\n"
      "selp.u32 %0, 1, 0, p; }"
      : "=r"(done)
      : "r"(barrier), "r"(parity)
      : "memory");
  return done != 0;
}

__device__ inline void barrier_wait(Address barrier, std::uint32_t parity) {
  asm volatile(
      "{ .reg .pred done;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "@!done bra again; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

/// For a barrier that is used once, to receive `send_vector`s.
__device__ inline void barrier_wait_for_cluster(Address barrier) {
  asm volatile(
      "{ .reg .pred done;\n"
      "again: mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 done, [%0], 0;\n"
      "@!done bra again; }" ::"r"(barrier)
      : "memory");
}

__device__ inline void barrier_destroy(Address barrier) {
  asm volatile("mbarrier.inval.shared::cta.b64 [%0];" ::"r"(barrier) : "memory");
}

__device__ inline void barrier_arrive(Address barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

__device__ inline void barrier_expect_bytes(Address barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}

/// Arrives at the barrier with this address in the cluster's block `rank`. A branch in place of the
/// predicate would hide from the compiler that the warp stays together.
__device__ inline void barrier_arrive_at(Address barrier, int rank, bool arrives) {
  asm volatile(
      "{ .reg .b32 remote; .reg .pred p; setp.ne.b32 p, %2, 0;\n"
      "mapa.shared::cluster.u32 remote, %0, %1;\n"
      "@p mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(barrier),
      "r"(rank), "r"(static_cast<int>(arrives))
      : "memory");
}

/// The same place in the cluster's block `rank`.
__device__ inline Address address_in_block(Address own, int rank) {
  Address remote = 0;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote) : "r"(own), "r"(rank));
  return remote;
}

/// Stores into a block of the cluster, whose `barrier` counts the bytes.
__device__ inline void send_vector(Address to, uint4 v, Address barrier) {
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%1, %2, %3, %4}, "
      "[%5];" ::"r"(to),
      "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w), "r"(barrier)
      : "memory");
}

/// The neutral policy is `evict_unchanged`: under `evict_normal`, lines that many SMs read at once
/// come markedly slower.
__device__ inline std::uint64_t cache_policy(bool evict_first) {
  std::uint64_t first = 0;
  std::uint64_t unchanged = 0;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(first));
  asm("createpolicy.fractional.L2::evict_unchanged.b64 %0;" : "=l"(unchanged));
  return evict_first ? first : unchanged;
}

/// The corner of a box in a tensor map, contiguous dimension first.
struct Corner {
  int inner, outer, layer;
};

__device__ inline void tma_prefetch_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
}

__device__ inline void tma_prefetch(const CUtensorMap& map, Corner at, std::uint64_t policy) {
  asm volatile(
      "cp.async.bulk.prefetch.tensor.3d.L2.global.L2::cache_hint [%0, {%1, %2, %3}], %4;" ::"l"(
          &map),
      "r"(at.inner), "r"(at.outer), "r"(at.layer), "l"(policy));
}

__device__ inline void tma_load(Address to, const CUtensorMap& map, Corner at, Address barrier,
                                std::uint64_t policy) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
      " [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(to),
      "l"(&map), "r"(at.inner), "r"(at.outer), "r"(at.layer), "r"(barrier), "l"(policy)
      : "memory");
}

/// Delivers the box, and signals the barrier, at the same addresses in every block of `blocks`.
__device__ inline void tma_multicast(Address to, const CUtensorMap& map, Corner at, Address barrier,
                                     std::uint64_t policy, std::uint16_t blocks) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster.L2::cache_hint [%0], [%1, {%2, %3, %4}], [%5], %6, %7;" ::"r"(to),
      "l"(&map), "r"(at.inner), "r"(at.outer), "r"(at.layer), "r"(barrier), "h"(blocks), "l"(policy)
      : "memory");
}

__device__ inline void tma_store(const CUtensorMap& map, Corner at, Address from,
                                 std::uint64_t policy) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group.L2::cache_hint"
      " [%0, {%1, %2, %3}], [%4], %5;" ::"l"(&map),
      "r"(at.inner), "r"(at.outer), "r"(at.layer), "r"(from), "l"(policy)
      : "memory");
}

/// Makes a group of the thread's stores since the last, if any.
__device__ inline void tma_end_group() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }

/// Waits until all but the thread's latest `Pending` groups have read their shared memory.
template <int Pending>
__device__ void tma_wait_for_reads() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

/// Makes this thread's writes to shared memory visible to the copy engine.
__device__ inline void fence_for_tma() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// Stores four 8×8 matrices of 16-bit elements. Each lane names one row.
__device__ inline void store_matrices(Address row, const std::uint32_t* words) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row),
               "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3])
               : "memory");
}

__device__ inline void store_transposed_matrices(Address row, const std::uint32_t* words) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row),
               "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3])
               : "memory");
}

__device__ inline void load_matrices(std::uint32_t* words, Address row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(row)
               : "memory");
}

__device__ inline void load_transposed_matrices(std::uint32_t* words, Address row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(row)
               : "memory");
}

/// Starts copying 16 bytes to shared memory.
__device__ inline void copy_vector(Address to, const void* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
}

__device__ inline void wait_for_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

__device__ inline void store_shared(Address at, std::uint32_t word) {
  asm volatile("st.shared.b32 [%0], %1;" ::"r"(at), "r"(word) : "memory");
}

__device__ inline void store_shared(Address at, std::uint32_t first, std::uint32_t second) {
  asm volatile("st.shared.v2.b32 [%0], {%1, %2};" ::"r"(at), "r"(first), "r"(second) : "memory");
}

__device__ inline void store_shared(Address at, uint4 v) {
  asm volatile("st.shared.v4.b32 [%0], {%1, %2, %3, %4};" ::"r"(at), "r"(v.x), "r"(v.y), "r"(v.z),
               "r"(v.w)
               : "memory");
}

__device__ inline std::uint32_t load_shared(Address at) {
  std::uint32_t word = 0;
  asm volatile("ld.shared.b32 %0, [%1];" : "=r"(word) : "r"(at) : "memory");
  return word;
}

__device__ inline uint2 load_shared_pair(Address at) {
  uint2 v;
  asm volatile("ld.shared.v2.b32 {%0, %1}, [%2];" : "=r"(v.x), "=r"(v.y) : "r"(at) : "memory");
  return v;
}

__device__ inline double load_shared_double(Address at) {
  double value = 0;
  asm volatile("ld.shared.f64 %0, [%1];" : "=d"(value) : "r"(at) : "memory");
  return value;
}

__device__ inline uint4 load_shared_vector(Address at) {
  uint4 v;
  asm volatile("ld.shared.v4.b32 {%0, %1, %2, %3}, [%4];"
               : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
               : "r"(at)
               : "memory");
  return v;
}

/// Passes L1 by, where an earlier launch may have left the same address.
__device__ inline uint4 load_from_l2(const void* address) {
  uint4 v;
  asm volatile("ld.global.cg.v4.b32 {%0, %1, %2, %3}, [%4];"
               : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
               : "l"(address)
               : "memory");
  return v;
}

/// Leaves L1 to what will be read again.
__device__ inline uint4 load_once(const void* address) {
  uint4 v;
  asm volatile("ld.global.L1::no_allocate.v4.b32 {%0, %1, %2, %3}, [%4];"
               : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
               : "l"(address));
  return v;
}

/// The lane's number, which the compiler will not read ahead of a loop.
__device__ inline unsigned unhoisted_lane() {
  unsigned lane = 0;
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

/// A zero that the compiler will not move earlier.
__device__ inline std::uint32_t pinned_zero() {
  std::uint32_t zero = 0;
  asm volatile("mov.b32 %0, 0;" : "=r"(zero));
  return zero;
}

__device__ inline void store_release(std::uint32_t* flag, std::uint32_t value) {
  asm volatile("st.release.gpu.global.u32 [%0], %1;" ::"l"(flag), "r"(value) : "memory");
}

__device__ inline std::uint32_t load_acquire(const std::uint32_t* flag) {
  std::uint32_t value = 0;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
  return value;
}

}  // namespace matdyno::cuda::hopper
