#pragma once

#include <cstdint>

#include "backends/gpu/gemm/block_work.cuh"
#include "backends/hip/gemm/mfma.cuh"

namespace matdyno::hip {

constexpr int mfma_threads = 256;
constexpr int chunks_per_row = 8;

/// `rows` rows of an operand in LDS, each with 128 bytes of k. Chunks are swapped about in their
/// row, so that neighbouring rows, and also every eighth, lie in different banks.
template <int rows>
struct MfmaPanel {
  Chunk chunks[rows][chunks_per_row];

  __device__ Chunk& at(unsigned row, unsigned chunk) {
    return chunks[row][chunk ^ (row ^ row / 8) % chunks_per_row];
  }
};

/// Carries one operand from global memory through registers into a panel. A "line" is what lies
/// together in global memory: a row if the operand is k-major, and otherwise one k. A thread holds
/// a chunk from each of a few successive lines.
template <class Mfma, int rows>
class MfmaLoader {
  using Bits = typename Mfma::Bits;
  static constexpr int per_chunk = sizeof(Chunk) / sizeof(Bits);
  static constexpr int lines = rows * chunks_per_row / mfma_threads;

 public:
  static constexpr int depth = chunks_per_row * per_chunk;

  __device__ MfmaLoader(const gpu::TiledOperand& operand, const gpu::BlockWork& work, int first_row)
      : k_major_(operand.k_major),
        ld_(operand.ld),
        rows_left_(min(operand.rows - first_row, rows)),
        next_(gpu::first_element<Bits>(operand, work, first_row) +
              gpu::wide(own_line(k_major_), ld_) + own_place(k_major_)) {}

  [[nodiscard]] __device__ bool has_all_rows() const { return rows_left_ == rows; }

  /// Starts loading the next panel, all of which exists.
  __device__ void fetch() {
#pragma unroll
    for (int line = 0; line < lines; ++line) held_[line] = load(next_ + gpu::wide(line, ld_));
    advance();
  }

  /// Likewise for one with `k_left` k, or without some rows. Zeros stand in for the rest.
  __device__ void fetch_edge(int k_left) {
    const int lines_left = (k_major_ ? rows_left_ : k_left) - own_line(k_major_);
    const int count = (k_major_ ? k_left : rows_left_) - own_place(k_major_);
#pragma unroll
    for (int line = 0; line < lines; ++line)
      held_[line] = load_first(next_ + gpu::wide(line, ld_), line < lines_left ? count : 0);
    advance();
  }

  __device__ void deposit(MfmaPanel<rows>& panel) const {
    if (!k_major_) return deposit_transposed(panel);
#pragma unroll
    for (int line = 0; line < lines; ++line)
      panel.at(own_line(true) + line, own_place(true) / per_chunk) = Mfma::recode(held_[line]);
  }

 private:
  __device__ static int own_line(bool k_major) {
    return lines * (k_major ? threadIdx.x / chunks_per_row : threadIdx.x / (rows / per_chunk));
  }
  __device__ static int own_place(bool k_major) {
    return per_chunk * (k_major ? threadIdx.x % chunks_per_row : threadIdx.x % (rows / per_chunk));
  }

  /// AMD's GPUs load 16 bytes from any address.
  __device__ static Chunk load(const Bits* from) {
    Chunk chunk;
    __builtin_memcpy(&chunk, from, sizeof chunk);
    return chunk;
  }

  __device__ static Chunk load_first(const Bits* from, int count) {
    if (count >= per_chunk) return load(from);
    __uint128_t bits = 0;
#pragma unroll 1
    for (int i = count - 1; i >= 0; --i) bits = bits << 8 * sizeof(Bits) | from[i];
    return __builtin_bit_cast(Chunk, bits);
  }

  __device__ void advance() { next_ += k_major_ ? depth : gpu::wide(depth, ld_); }

  __device__ void deposit_transposed(MfmaPanel<rows>& panel) const {
    constexpr int run = lines < per_chunk ? lines : per_chunk;
    struct Elements {
      Bits at[per_chunk];
    } elements[lines];
#pragma unroll
    for (int line = 0; line < lines; ++line)
      elements[line] = __builtin_bit_cast(Elements, Mfma::recode(held_[line]));
#pragma unroll
    for (int row = 0; row < per_chunk; ++row) {
#pragma unroll
      for (int first = 0; first < lines; first += run) {
        Bits along_k[run];
#pragma unroll
        for (int i = 0; i < run; ++i) along_k[i] = elements[first + i].at[row];
        const unsigned k = own_line(false) + first;
        auto* chunk = reinterpret_cast<Bits*>(&panel.at(own_place(false) + row, k / per_chunk));
        __builtin_memcpy(__builtin_assume_aligned(chunk + k % per_chunk, sizeof along_k), along_k,
                         sizeof along_k);
      }
    }
  }

  bool k_major_;
  int ld_, rows_left_;
  const Bits* next_;
  Chunk held_[lines];
};

}  // namespace matdyno::hip
