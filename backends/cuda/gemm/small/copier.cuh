#pragma once

#include <algorithm>
#include <cstdint>

#include "backends/cuda/gemm/small/share.cuh"

namespace matdyno::cuda::small {

/// The 16 bytes that begin `lead` bytes into `first`.
__device__ inline Chunk<std::uint32_t> joined(const Chunk<std::uint32_t>& first,
                                              const Chunk<std::uint32_t>& second, int lead) {
  std::uint32_t words[8];
#pragma unroll
  for (int i = 0; i < 8; ++i) words[i] = i < 4 ? first.at[i % 4] : second.at[i % 4];
#pragma unroll
  for (int i = 0; i < 6; ++i) words[i] = (lead & 8) != 0 ? words[i + 2] : words[i];
#pragma unroll
  for (int i = 0; i < 5; ++i) words[i] = (lead & 4) != 0 ? words[i + 1] : words[i];
  Chunk<std::uint32_t> chunk;
#pragma unroll
  for (int i = 0; i < 4; ++i) chunk.at[i] = __funnelshift_r(words[i], words[i + 1], lead * 8);
  return chunk;
}

/// `copy_prefix_async` for the chunk in which an operand ends. compute-sanitizer would take that
/// for a read of the whole chunk.
__device__ inline void copy_by_words(std::uint32_t to, const unsigned char* from, int bytes) {
#pragma unroll 1
  for (int at = 0; at < vector_bytes; at += 4) {
    if (at >= bytes || at + 4 <= bytes) {
      copy_element_async(to + at, reinterpret_cast<const std::uint32_t*>(from + at), at < bytes);
      continue;
    }
    std::uint32_t word = 0;
#pragma unroll 1
    for (int i = bytes - 1; i >= at; --i) word = word << 8 | read(from + i);
    shared_at<std::uint32_t>(to + at) = word;
  }
}

/// Brings a block's share of one operand to shared memory. However its lines are aligned, they
/// travel as whole chunks that are all in flight at once, and are then moved into place.
class Copier {
 public:
  __device__ Copier(const Operand& operand, const Share& share, unsigned row, int rows, int k,
                    int size)
      : operand_(operand),
        first_(operand.data + share.matrix * operand.matrix_stride +
               std::uint64_t{row} * (operand.k_major ? operand.line_stride : size)),
        all_lines_(share.matrices * operand.lines.by),
        real_lines_(operand.k_major ? rows : k),
        line_bytes_((operand.k_major ? k : rows) * size) {}

  /// Asks L2 for the share of the block that comes `blocks` after this one.
  __device__ void prefetch(unsigned blocks) const {
    constexpr int cache_line_bytes = 128;
    const std::int64_t ahead = std::int64_t{blocks} * operand_.dense_bytes;
    const std::int64_t left = operand_.span - (first_ - operand_.data) - ahead;
    const auto bytes = static_cast<int>(std::clamp<std::int64_t>(left, 0, operand_.dense_bytes));
    deal((bytes + cache_line_bytes - 1) / cache_line_bytes,
         [&](int line) { prefetch_line(first_ + ahead + line * cache_line_bytes); });
  }

  /// Reads from the start of a line's first chunk, and nothing past the line's end.
  __device__ void start() const {
    if (operand_.whole) return start<Lines::whole>();
    const bool is_inside = source_of(all_lines_ - 1).offset + line_bytes_ <= last_whole_chunk();
    is_inside ? start<Lines::ragged>() : start<Lines::at_the_end>();
  }

  /// Once all copies have arrived, drops what came before each line. A thread takes a whole line,
  /// which needs no barrier and no second buffer.
  __device__ void align() const {
    if (operand_.aligned) return;
    deal(all_lines_, [&](int line) {
      using Words = Chunk<std::uint32_t>;
      const int lead = lead_of(first_ + source_of(line).offset);
      std::uint32_t at = target_of(line);
      Words first = shared_at<Words>(at);
#pragma unroll 2
      for (int chunk = 1; chunk < operand_.chunks.by; ++chunk, at += vector_bytes) {
        const Words second = shared_at<Words>(at + vector_bytes);
        shared_at<Words>(at) = joined(first, second, lead);
        first = second;
      }
    });
  }

 private:
  struct Source {
    int offset;
    bool exists;
  };

  enum class Lines : std::uint8_t { whole, ragged, at_the_end };

  /// From the block's first element.
  [[nodiscard]] __device__ int last_whole_chunk() const {
    const std::int64_t left = operand_.span - (first_ - operand_.data);
    return left < INT32_MAX ? static_cast<int>(left) - vector_bytes : INT32_MAX;
  }

  template <Lines lines>
  __device__ void start() const {
    constexpr bool whole = lines == Lines::whole;
    deal(all_lines_ * operand_.chunks.by, [&](int index) {
      const auto [line, chunk] = divide(index, operand_.chunks);
      const auto [offset, exists] = source_of(line);
      const std::uint32_t target = target_of(line) + chunk * vector_bytes;
      const int place = chunk * vector_bytes - (whole ? 0 : lead_of(first_ + offset));
      const unsigned char* from = first_ + (offset + place);
      if constexpr (whole) {
        copy_chunk_async(target, from, exists && place < line_bytes_);
      } else {
        const int bytes = exists ? min(max(line_bytes_ - place, 0), vector_bytes) : 0;
        if (lines == Lines::at_the_end && offset + place > last_whole_chunk())
          return copy_by_words(target, from, bytes);
        copy_prefix_async(target, from, bytes);
      }
    });
  }

  [[nodiscard]] __device__ Source source_of(int line_of_block) const {
    const auto [matrix, line] = divide(line_of_block, operand_.lines);
    const auto matrix_stride = static_cast<std::uint32_t>(operand_.matrix_stride);
    return {static_cast<int>(matrix * matrix_stride + line * operand_.line_stride),
            line < real_lines_};
  }

  [[nodiscard]] __device__ std::uint32_t target_of(int line) const {
    return shared_start() + operand_.offset + line * operand_.pitch;
  }

  const Operand& operand_;
  const unsigned char* first_;
  int all_lines_, real_lines_, line_bytes_;
};

}  // namespace matdyno::cuda::small
