#pragma once

#include <algorithm>
#include <cstdint>

#include "backends/cuda/gemm/portable/shared_tile.cuh"
#include "backends/cuda/gemm/unaligned.cuh"
#include "backends/gpu/early_start.cuh"
#include "backends/gpu/gemm/block_work.cuh"

namespace matdyno::cuda::portable {

/// Copies one operand's tiles to shared memory. Each thread moves 16 bytes of a line in global
/// memory, and the same 16 of further lines in each pass.
///
/// Every tile is copied either by `copy_fast` or by `copy_carefully`; the other does nothing. Both
/// take the tile's address and the k that are left from its start.
template <class Tile, int threads, bool asynchronous>
class TileCopier {
 public:
  using Element = typename Tile::Element;

  __device__ TileCopier(const gpu::TiledOperand& operand, const gpu::BlockWork& work, int first_row)
      : operand_(operand) {
    const int rows_left = min(operand.rows - first_row, Tile::rows);
    const int row = own_row(threadIdx.x);
    const int k = own_k(threadIdx.x);
    // Rows that end in the middle of a chunk may end the allocation, in the last k's line.
    const bool ragged = !Tile::k_major && rows_left % chunk != 0;
    const bool by_chunks = operand.aligned && !transposes();
    careful_from_ = keep_in_register(!by_chunks ? INT32_MAX : ragged ? depth : depth - 1);
    rows_below_ = keep_in_register(rows_left - row);
    own_ = keep_in_register(Tile::offset(row, k));
    next_ = gpu::first_element<Element>(operand, work, first_row) + distance(row, k);
  }

  /// Tiles need care from this `k_left` down.
  [[nodiscard]] __device__ int careful_from() const { return careful_from_; }

  /// Has no branch, so that it mingles with the mma. Rows past the edge keep stale data, which
  /// reaches only sums that are never stored.
  __device__ void copy_fast(std::uint32_t tile, int k_left) const {
    const int rows_below = k_left > careful_from_ ? rows_below_ : 0;
    const std::int64_t step = gpu::wide(pass_rows + pass_k, operand_.ld);
    const Element* from = next_;
    [[maybe_unused]] uint4 held[passes];
#pragma unroll
    for (int pass = 0; pass < passes; ++pass, from = keep_in_register(from + step)) {
      const bool wanted = pass * pass_rows < rows_below;
      if constexpr (asynchronous) {
        copy_chunk_async_if(wanted, target(tile, pass), from);
      } else {
        held[pass] = wanted ? __ldg(reinterpret_cast<const uint4*>(from)) : uint4{};
      }
    }
    if constexpr (!asynchronous) {
#pragma unroll
      for (int pass = 0; pass < passes; ++pass) shared_at<uint4>(target(tile, pass)) = held[pass];
    }
  }

  /// Takes any alignment and layout. It reads nothing past an edge, and puts zeros there.
  __device__ void copy_carefully(std::uint32_t tile, int k_left) const {
    if (k_left > careful_from_) return;
    if constexpr (!asynchronous || Tile::size < 4) {
      // So far from the end of k, what lies just past a chunk still belongs to the operand.
      // Kernels of 8-bit types have no registers for that.
      const bool shifts = Tile::size == 2 && !transposes() && k_left >= depth + 2 * chunk;
      shifts ? shift_chunks(tile, k_left) : gather_chunks(tile, k_left);
    } else {
      copy_one_by_one(tile, k_left);
    }
  }

  __device__ void advance() { next_ += distance(0, depth); }

 private:
  static constexpr int depth = Tile::depth;
  static constexpr int chunk = chunk_bytes / Tile::size;
  static constexpr int passes = Tile::rows * depth / chunk / threads;
  static constexpr int pass_rows = Tile::k_major ? Tile::rows / passes : 0;
  static constexpr int pass_k = Tile::k_major ? 0 : depth / passes;

  struct alignas(chunk_bytes) Chunk {
    Element at[chunk];
  };

  __device__ static int own_row(unsigned thread) {
    return static_cast<int>(Tile::k_major ? thread * chunk / depth : thread * chunk % Tile::rows);
  }
  __device__ static int own_k(unsigned thread) {
    return static_cast<int>(Tile::k_major ? thread * chunk % depth : thread * chunk / Tile::rows);
  }

  /// Tiles of bytes, and those of the ladder's lower rungs, are k-major in any layout.
  [[nodiscard]] __device__ bool transposes() const {
    return Tile::k_major && Tile::size <= 2 && !operand_.k_major;
  }

  /// In global memory.
  [[nodiscard]] __device__ std::int64_t distance(int row, int k) const {
    const bool k_major = Tile::k_major && !transposes();
    return k_major ? gpu::wide(row, operand_.ld) + k : gpu::wide(k, operand_.ld) + row;
  }

  [[nodiscard]] __device__ std::uint32_t target(std::uint32_t tile, int pass) const {
    return Tile::move(tile + own_, pass * pass_rows, pass * pass_k);
  }

  /// The loads pass through registers, so L2 is asked early for those of a later tile.
  __device__ void shift_chunks(std::uint32_t tile, int k_left) const {
    constexpr int at_once = std::min(passes, 4);
    constexpr int ahead = 2 * depth;
#pragma unroll 1
    for (int first = 0; first < passes; first += at_once) {
      UnalignedVector loaded[at_once];
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        const int pass = first + i;
        if (pass * pass_rows >= rows_below_) continue;
        const Element* from = next_ + distance(pass * pass_rows, pass * pass_k);
        loaded[i] = UnalignedVector(from);
        if (k_left >= ahead + depth) gpu::prefetch_line(from + distance(0, ahead));
      }
#pragma unroll
      for (int i = 0; i < at_once; ++i)
        shared_at<uint4>(target(tile, first + i)) = loaded[i].shifted();
    }
  }

  __device__ void gather_chunks(std::uint32_t tile, int k_left) const {
    const int k_beyond = k_left - own_k(keep_in_register(threadIdx.x));
    const int step = transposes() ? operand_.ld : 1;
#pragma unroll 1
    for (int pass = 0; pass < passes; ++pass) {
      const int rows = rows_below_ - pass * pass_rows;
      const int ks = k_beyond - pass * pass_k;
      const int count = Tile::k_major ? (rows > 0 ? ks : 0) : (ks > 0 ? rows : 0);
      const Element* from = next_ + distance(pass * pass_rows, pass * pass_k);
      Chunk gathered;
#pragma unroll
      for (int i = 0; i < chunk; ++i, from = keep_in_register(from + step))
        gathered.at[i] = i < count ? __ldg(from) : Element{};
      shared_at<Chunk>(target(tile, pass)) = gathered;
    }
  }

  /// Neighbouring lanes take neighbours in global memory.
  __device__ void copy_one_by_one(std::uint32_t tile, int k_left) const {
    constexpr bool k_major = Tile::k_major;
    constexpr int down = threads / depth;
    const unsigned thread = keep_in_register(threadIdx.x);
    const auto row = static_cast<int>(k_major ? thread / depth : thread % depth);
    const auto k = static_cast<int>(k_major ? thread % depth : thread / depth);
    const int rows = rows_below_ + own_row(thread) - row;
    const std::uint32_t own = tile + Tile::offset(row, k);
    const Element* from = next_ + distance(row - own_row(thread), k - own_k(thread));
#pragma unroll
    for (int line = 0; line < (k_major ? Tile::rows : depth); line += down) {
#pragma unroll
      for (int place = 0; place < (k_major ? depth : Tile::rows); place += depth) {
        const int more_rows = k_major ? line : place;
        const int more_k = k_major ? place : line;
        copy_element_async(Tile::move(own, more_rows, more_k), from + place,
                           more_rows < rows && more_k < k_left - k);
      }
      from = keep_in_register(from + gpu::wide(down, operand_.ld));
    }
  }

  gpu::TiledOperand operand_;
  int rows_below_;  ///< From the thread's first row to the operand's edge.
  int careful_from_;
  std::uint32_t own_;
  const Element* next_;
};

}  // namespace matdyno::cuda::portable
