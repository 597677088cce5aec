#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "backends/cuda/gemm/hopper/chunk.cuh"
#include "backends/cuda/gemm/hopper/direct_store.cuh"
#include "backends/cuda/gemm/hopper/elements.cuh"
#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/hopper/ptx.cuh"
#include "backends/cuda/gemm/hopper/tile.hpp"

namespace matdyno::cuda::hopper {

/// Calls `visit(index)` with an index that the compiler knows, as indexing registers requires.
template <int Count, class Visit>
__device__ void with_constant(int index, Visit visit) {
#pragma unroll
  for (int known = 0; known < Count; ++known) {
    if (known == index) visit(known);
  }
}

/// Stores one warp's 16 rows of each tile, chunk by chunk through the warp's own staging buffers,
/// so that warps never wait for each other. There are three ways out:
///
/// - 16-bit output is rounded into half as many registers, where it is held for `step` to pass to
///   TMA while the next tile is multiplied.
/// - 32-bit output is held likewise as far as the registers go. The rest goes to TMA at once.
/// - Unaligned output is stored by the lanes. So is transposed output, unless it is of 16 bits and
///   has no C: that is transposed as it is staged.
///
/// With `RowsEndEarly`, each tile says where its rows end, as those of a group do.
template <class C, bool RowsEndEarly = false>
class Epilogue {
  using Sum = C::Sum;

 public:
  static constexpr bool takes_steps = C::defers_output;
  static constexpr bool has_short_way = C::has_16_bit_output;

  __device__ Epilogue(const Params& params, Address shared, int warp, int lane)
      : params_(params),
        staging_(shared + barrier_bytes + (warp * C::chunk_buffers * C::chunk_bytes)),
        lane_(lane) {
    if (stores_by_tma && warp == 0 && is_staged() && elect_one())
      tma_prefetch_map(params.output_map);
    __syncwarp();
  }

  /// Brings a tile's part of C into L2, and has `step` fetch it from there where it can be held.
  __device__ void expect(Corner corner) {
    const Output& output = params_.output;
    if (C::is_short || output.c == nullptr || !params_.output_is_aligned) return;
    if (can_hold_c && output.type != Type::fp32) fetches_left_ = narrow_chunks + 1;
    prefetch_c<warp_rows, C::cols>(output, corner, lane_);
  }

  /// Takes a finished tile, whose first element in this warp belongs at `corner`.
  __device__ void take(C::Sums& sums, Corner corner) {
    corner_ = corner;
    if (!is_staged()) {
      store_by_lanes(sums, false);
      hold_nothing();
      return;
    }
    with_output([&]<class Element>(Element) {
      scale_and_add_c<Element>(sums);
      hold<Element>(sums, false);
    });
    if constexpr (!C::defers_output) store_all();
  }

  /// The same where `Params::takes_short_way`.
  __device__ void take_shortly(const C::Sums& sums, Corner corner) {
    corner_ = corner;
    hold<Usual>(sums, false);
    if constexpr (!C::defers_output) store_all();
  }

  /// Moves one chunk, if any is left: of the last tile out, or of C in for the tile at `corner`.
  __device__ void step(Corner corner) {
    if (chunks_left_ > 0) {
      store_chunk();
    } else if constexpr (can_hold_c) {
      if (fetches_left_ > 0) fetch_chunk(corner);
    }
  }

  [[nodiscard]] __device__ bool has_steps() const { return chunks_left_ + fetches_left_ > 0; }

  __device__ void flush(Corner corner) {
    store_all();
    if constexpr (can_hold_c) {
#pragma unroll 1
      while (fetches_left_ > 0) fetch_chunk(corner);
    }
  }

  /// Only for the compiler, which would otherwise keep the last tile's registers through this one.
  __device__ void hold_nothing() {
#pragma unroll
    for (std::uint32_t& word : held_) word = pinned_zero();
  }

  /// Room for a barrier, until the first tile is taken.
  [[nodiscard]] __device__ Address spare_word() const { return staging_; }

  /// Shared memory must outlive the stores that read it.
  __device__ void close() {
    if constexpr (C::defers_output) store_all();
    if (stores_by_tma && elect_one()) tma_wait_for_reads<0>();
  }

 protected:
  using Usual = std::conditional_t<is_fp8(C::math) || C::math == Math::bf16, __nv_bfloat16, __half>;

  static constexpr int narrow_cols = C::template chunk_cols<2>;
  static constexpr int narrow_chunks =
      C::has_16_bit_output ? (C::cols + narrow_cols - 1) / narrow_cols : 0;
  static constexpr int wide_cols = C::template chunk_cols<4>;
  static constexpr int wide_chunks = C::cols / wide_cols;
  static constexpr int held_wide_chunks = C::held_words / (wide_cols / 2);

  /// TMA takes longer to start than the lanes do, which tells in the smallest tiles.
  static constexpr bool stores_by_tma = C::rows > 64;

  /// Once the last tile has left, its registers are free for a 16-bit C.
  static constexpr bool can_hold_c =
      !C::is_short && C::defers_output && C::has_16_bit_output && stores_by_tma;

  /// Where the chunks do not divide the tile, the last overlaps the one before.
  __device__ static constexpr int narrow_start(int chunk) {
    return std::min(chunk * narrow_cols, C::cols - narrow_cols);
  }

  template <class Visit>
  __device__ void with_output(Visit visit) const {
    constexpr bool fp8 = C::has_16_bit_output && !is_16_bit(C::math);
    constexpr bool bf16 = C::math == Math::bf16;
    with_element<Sum, bf16 || fp8, C::has_16_bit_output && !bf16>(params_.output.type, visit);
  }

  __device__ void store_chunk() {
    const Address buffer = free_buffer();
    if (stages_transposed()) {
      const int next = narrow_chunks - chunks_left_;
      with_constant<narrow_chunks>(
          next, [&](int chunk) { stage_transposed(&held_[narrow_start(chunk) / 4], buffer); });
      send_transposed(buffer, narrow_start(next));
    } else if (C::is_short || (C::has_16_bit_output && params_.output.type != Type::fp32)) {
      const int next = narrow_chunks - chunks_left_;
      with_constant<narrow_chunks>(
          next, [&](int chunk) { stage_rounded(&held_[narrow_start(chunk) / 4], buffer); });
      send<2>(buffer, narrow_start(next));
    } else {
      with_constant<held_wide_chunks>(held_wide_chunks - chunks_left_, [&](int chunk) {
        stage_words(&held_[chunk * wide_cols / 2], buffer);
      });
      send<4>(buffer, C::cols - (chunks_left_ * wide_cols));
    }
    --chunks_left_;
  }

  __device__ void store_all() {
#pragma unroll 1
    while (chunks_left_ > 0) store_chunk();
  }

  /// Moves the chunk of C that was asked for last time into registers, and asks for the next.
  __device__ void fetch_chunk(Corner corner) {
    const int next = narrow_chunks - --fetches_left_;
    if (elect_one()) tma_wait_for_reads<0>();
    wait_for_copies();
    __syncwarp();
    with_constant<narrow_chunks>(next - 1, [&](int chunk) {
      for_each_matrix(staging_, [&](Address row, int word) {
        load_matrices(&held_[(narrow_start(chunk) / 4) + word], row);
      });
    });
    __syncwarp();
    if (next == narrow_chunks) return;
    corner.inner += narrow_start(next);
    fetch_chunk_of_c<narrow_cols>(params_.output, corner, staging_, lane_);
  }

  template <class Element>
  __device__ void scale_and_add_c(C::Sums& sums) const {
    const Output& output = params_.output;
    if (scale_of<Sum>(output.alpha) != Sum{1}) {
#pragma unroll
      for (Sum& sum : sums) sum = scaled(output, sum);
    }
    if (output.c != nullptr) add_c<Element>(sums);
  }

  template <class Element>
  __device__ void add_c(C::Sums& sums) const {
    if constexpr (can_hold_c && sizeof(Element) == 2) {
#pragma unroll
      for (int i = 0; i < C::sum_count; i += 2) {
        add_pair(&sums[i], widen_pair<Element>(held_[i / 2]));
      }
    } else {
      load_and_add_c<Element>(sums);
    }
  }

  template <class Element>
  __device__ void add_pair(Sum* sums, Pair<Element> pair) const {
    sums[0] = plus_beta_times(params_.output, sums[0], pair.first);
    sums[1] = plus_beta_times(params_.output, sums[1], pair.second);
  }

  template <class Element>
  __device__ void load_and_add_c(C::Sums& sums) const {
    const Output& output = params_.output;
    const int col = corner_.inner + (2 * (lane_ % 4));
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int row = corner_.outer + C::row_of(lane_ / 4, half);
      const int room = row < output.rows ? output.cols - col : 0;
      const auto* c = reinterpret_cast<const Pair<Element>*>(
          static_cast<const Element*>(output.c) + output.c_strides.at(corner_.layer, row, col));
#pragma unroll
      for (int group = 0; group < C::cols / 8; ++group) {
        add_pair(&sums[(4 * group) + (2 * half)],
                 8 * group < room ? c[4 * group] : Pair<Element>{});
      }
      // Or the loads of both halves go out at once, and spill.
      if constexpr (C::cols > 192) __syncwarp();
    }
  }

  template <class Element>
  __device__ void hold(const C::Sums& sums, bool right_half) {
    if constexpr (sizeof(Element) == 2) {
      hold_rounded<Element>(sums);
      chunks_left_ = right_half ? narrow_chunks / 2 : narrow_chunks;
    } else {
      hold_words(sums, right_half);
      chunks_left_ = right_half ? wide_chunks / 2 : held_wide_chunks;
    }
  }

  template <class Element>
  __device__ void hold_rounded(const C::Sums& sums) {
#pragma unroll
    for (int i = 0; i < C::sum_count / 2; ++i) {
      held_[i] = round_pair<Element>(sums[2 * i], sums[(2 * i) + 1]);
    }
  }

  /// Visits each 16 columns of a staged 16-bit chunk, with this lane's row and its first word.
  template <class Visit>
  __device__ void for_each_matrix(Address buffer, Visit visit) const {
    const unsigned own_row = C::interleaves_rows ? C::row_of(lane_ % 8, lane_ / 8 % 2) : lane_ % 16;
    const Address row = buffer + swizzled<2 * narrow_cols>(own_row, lane_ / 16 * 16);
#pragma unroll
    for (int col = 0; col < narrow_cols; col += 16) visit(row ^ (2 * col), col / 4);
  }

  __device__ void stage_rounded(const std::uint32_t* words, Address buffer) const {
    for_each_matrix(buffer, [&](Address row, int word) { store_matrices(row, &words[word]); });
  }

  [[nodiscard]] __device__ bool stages_transposed() const {
    return !C::is_short && C::has_16_bit_output &&
           can_stage_transposed(C::math, C::tile, C::is_layer) && params_.stages_transposed;
  }

  [[nodiscard]] __device__ bool is_staged() const {
    return params_.output_is_aligned || stages_transposed();
  }

  /// The chunk then has a line of 32 bytes for each column.
  __device__ void stage_transposed(const std::uint32_t* words, Address buffer) const {
    const unsigned lane = unhoisted_lane();
    const Address row = buffer + swizzled<32>((lane / 16 * 8) + (lane % 8), lane / 8 % 2 * 16);
#pragma unroll
    for (int col = 0; col < narrow_cols; col += 16)
      store_transposed_matrices(row + (32 * col), &words[col / 4]);
  }

  __device__ void send_transposed(Address buffer, int col) const {
    Corner at{corner_.outer, corner_.inner + col, corner_.layer};
    if constexpr (stores_by_tma) {
      send_by_tma(buffer, at);
    } else {
      __syncwarp();
#pragma unroll
      for (int done = 0; done < narrow_cols; done += warp_rows, at.outer += warp_rows)
        copy_chunk<warp_rows, 2>(transposed(params_.output), at, buffer + (32 * done), lane_);
    }
    __syncwarp();
  }

  template <class Word>
  __device__ void stage_words(const Word* words, Address buffer) const {
    constexpr int row_bytes = 4 * wide_cols;
    const Address first = buffer + swizzled<row_bytes>(C::row_of(lane_ / 4, 0), 8 * (lane_ % 4));
#pragma unroll
    for (int i = 0; i < wide_cols / 2; i += 2) {
      const Address upper = first ^ (32 * (i / 4));
      const Address down = swizzled<row_bytes>(C::row_of(0, i / 2 % 2), 0);
      const Address at = C::interleaves_rows ? upper ^ down : upper + down;
      store_shared(at, bits_as<std::uint32_t>(words[i]), bits_as<std::uint32_t>(words[i + 1]));
    }
  }

  __device__ void hold_words(const C::Sums& sums, bool right_half) {
    constexpr int sent = (wide_chunks - held_wide_chunks) * wide_cols / 2;
#pragma unroll
    for (int i = 0; i < sent && !right_half; i += wide_cols / 2) {
      const Address buffer = free_buffer();
      stage_words(&sums[i], buffer);
      send<4>(buffer, 2 * i);
    }
#pragma unroll
    for (int i = 0; i < C::held_words; ++i) {
      held_[i] = sent + i < C::sum_count ? bits_as<std::uint32_t>(sums[sent + i]) : pinned_zero();
    }
  }

  __device__ Address free_buffer() {
    if (stores_by_tma && elect_one()) tma_wait_for_reads<C::chunk_buffers - 1>();
    __syncwarp();
    buffer_ = (buffer_ + 1) % C::chunk_buffers;
    return staging_ + (buffer_ * C::chunk_bytes);
  }

  [[nodiscard]] __device__ Output stored_output() const {
    Output output = params_.output;
    if constexpr (RowsEndEarly) output.rows = row_end_;
    return output;
  }

  [[nodiscard]] __device__ Corner corner_at(int col) const {
    return {corner_.inner + col, corner_.outer, corner_.layer};
  }

  __device__ void send_by_tma(Address buffer, Corner at) const {
    fence_for_tma();
    __syncwarp();
    if (elect_one()) {
      tma_store(params_.output_map, at, buffer, cache_policy(params_.tuning.streamed_output));
      tma_end_group();
    }
  }

  /// Stores a staged chunk of elements of `Size` bytes.
  template <int Size>
  __device__ void send(Address buffer, int col) const {
    const Corner at = corner_at(col);
    if (stores_by_tma && (!RowsEndEarly || at.outer + warp_rows <= row_end_)) {
      send_by_tma(buffer, at);
    } else {
      if (stores_by_tma && elect_one()) tma_end_group();
      __syncwarp();
      copy_chunk<C::template chunk_cols<Size>, Size>(stored_output(), at, buffer,
                                                     RowsEndEarly ? unhoisted_lane() : lane_);
    }
    __syncwarp();
  }

  /// The `Map` of a lane's sums in transposed output.
  struct Transposed {
    static constexpr int width = C::interleaves_rows ? 2 : 1, runs = 2 / width, lines = C::cols / 4;
    static constexpr int line(int i) { return (i / 2 * 8) + (i % 2); }
    static constexpr int place(int j) { return 8 * j; }
    static constexpr int index(int i, int j, int e) {
      return (i / 2 * 4) + (2 * (j + e)) + (i % 2);
    }
  };

  __device__ void store_by_lanes(C::Sums& sums, bool right_half) const {
    // Wider tiles would take much code, unless their lanes have pairs of rows.
    if constexpr (C::interleaves_rows || C::cols <= (C::has_16_bit_output ? 32 : 64)) {
      if (params_.transpose_is_aligned) {
        const unsigned lane = unhoisted_lane();
        const Corner first{corner_.outer + static_cast<int>(C::row_of(lane / 4, 0)),
                           corner_.inner + static_cast<int>(lane % 4 * 2), corner_.layer};
        return with_output([&]<class Element>(Element) {
          store_directly<Transposed, Element, true>(sums, transposed(stored_output()), first);
        });
      }
    }
#pragma unroll 1
    for (int next = right_half ? wide_chunks / 2 : 0; next < wide_chunks; ++next) {
      with_constant<wide_chunks>(
          next, [&](int chunk) { stage_words(&sums[chunk * wide_cols / 2], staging_); });
      __syncwarp();
      with_output([&]<class Element>(Element) {
        scatter_chunk<wide_cols, Sum, Element>(stored_output(), corner_at(next * wide_cols),
                                               staging_, lane_);
      });
      __syncwarp();
    }
  }

  const Params& params_;
  Address staging_;
  unsigned lane_;
  std::uint32_t buffer_ = 0;
  Corner corner_{};
  int row_end_ = 0;
  int chunks_left_ = 0;
  int fetches_left_ = 0;
  std::uint32_t held_[C::held_words] = {};
};

}  // namespace matdyno::cuda::hopper
