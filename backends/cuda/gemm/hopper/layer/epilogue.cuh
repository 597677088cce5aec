#pragma once

#include "backends/cuda/gemm/hopper/epilogue.cuh"
#include "backends/cuda/gemm/hopper/layer/activation.cuh"
#include "backends/cuda/gemm/hopper/layer/handover.cuh"

namespace matdyno::cuda::hopper {

/// A layer's way out: the activation comes between C and the rounding, rows end with their group,
/// and a gated tile stores only its right half.
///
/// GELU and SiLU keep the matrix unit waiting. So the widest tile activates only its left half at
/// once, which waits in shared memory. The right half waits in registers, unrounded, for its steps.
template <class C>
class LayerEpilogue : public Epilogue<C, true> {
  using Base = Epilogue<C, true>;
  static constexpr bool stages_whole = stages_whole_tile(C::math, C::tile);
  static constexpr bool may_be_late = C::defers_output && C::has_16_bit_output && C::cols == 256;

 public:
  static constexpr bool has_short_way = layer_has_short_way(C::math, C::tile);

  __device__ LayerEpilogue(const LayerParams& params, Address shared, int warp, int lane)
      : Base(params, shared, warp, lane), layer_(params), handover_(shared, warp) {}

  __device__ void take(C::Sums& sums, const LayerShare& share) {
    const bool gated = can_gate(C::tile) && layer_.is_gated();
    this->corner_ = share.corner;
    this->row_end_ = share.row_end;
    if (layer_.output_is_aligned && layer_.output.c != nullptr) {
      this->with_output([&]<class Element>(Element) { this->template add_c<Element>(sums); });
    }
    activate_sums<C>(sums, layer_, is_late());
    if constexpr (may_be_late) {
      if (is_late()) return hold_halves(sums);
    }
    if (!this->is_staged()) {
      this->store_by_lanes(sums, gated);
      this->hold_nothing();
      return;
    }
    this->with_output([&]<class Element>(Element) {
      this->template hold<Element>(sums, gated);
      if constexpr (stages_whole && sizeof(Element) == 2) stage_whole(share.last);
      if constexpr (stages_whole && sizeof(Element) == 4) this->store_all();
    });
    if constexpr (!Base::takes_steps && !stages_whole) this->store_all();
  }

  __device__ void take_shortly(C::Sums& sums, const LayerShare& share) {
    this->corner_ = share.corner;
    this->row_end_ = share.row_end;
    if constexpr (stages_whole) {
      this->template hold<typename Base::Usual>(sums, false);
      stage_whole(share.last);
    } else if (is_fp8(C::math) || !activates_quickly()) {
      if (!is_fp8(C::math) && layer_.activation == Activation::relu) rectify(sums);
      Base::take_shortly(sums, share.corner);
    } else if constexpr (may_be_late) {
      activate_smoothly<0, C::sum_count / 2>(sums, layer_, true);
      hold_halves(sums);
    } else {
      activate_and_store(sums);
    }
  }

  __device__ void step(Corner corner) {
    if (is_late() && this->chunks_left_ > 0) {
      store_late();
    } else {
      Base::step(corner);
    }
  }

  __device__ void flush(Corner corner) {
    store_all_late();
    Base::flush(corner);
  }

  __device__ void close() {
    store_all_late();
    Base::close();
  }

 private:
  [[nodiscard]] __device__ Address buffer_of(int chunk) const {
    return this->staging_ + (chunk * C::chunk_bytes);
  }

  /// The warp itself stores its last tile, which must not wait, and a group's last rows.
  __device__ void stage_whole(bool last) {
    handover_.wait_until_free();
#pragma unroll
    for (int chunk = 0; chunk < Base::narrow_chunks; ++chunk) {
      this->stage_rounded(&this->held_[Base::narrow_start(chunk) / 4], buffer_of(chunk));
    }
    if (!last) handover_.give();
    if (!last && this->corner_.outer + warp_rows <= this->row_end_) return;
#pragma unroll 1
    for (int chunk = Base::narrow_chunks - this->chunks_left_; chunk < Base::narrow_chunks; ++chunk)
      this->template send<2>(buffer_of(chunk), Base::narrow_start(chunk));
  }

  /// Each chunk leaves while the next is activated.
  __device__ void activate_and_store(const C::Sums& sums) {
    const auto activated = [&](int i) { return quickly_gated(sums[i], halved(layer_.sigmoid)); };
    std::uint32_t words[C::sum_count / 2];
#pragma unroll
    for (int chunk = 0; chunk < Base::narrow_chunks; ++chunk) {
      const int start = Base::narrow_start(chunk);
#pragma unroll
      for (int i = chunk * chunk_sums / 2; i < (start / 4) + (chunk_sums / 2); ++i)
        words[i] = round_pair<typename Base::Usual>(activated(2 * i), activated((2 * i) + 1));
      const Address buffer = this->free_buffer();
      if (this->stages_transposed()) {
        this->stage_transposed(&words[start / 4], buffer);
        this->send_transposed(buffer, start);
      } else {
        this->stage_rounded(&words[start / 4], buffer);
        this->template send<2>(buffer, start);
      }
    }
    this->hold_nothing();
  }

  [[nodiscard]] __device__ bool activates_quickly() const {
    return C::is_short || layer_.activates_quickly;
  }

  [[nodiscard]] __device__ bool is_late() const { return may_be_late && activates_quickly(); }

  /// Rounds and stages one chunk, of which `value(i)` gives each sum.
  template <class Value>
  __device__ void stage_values(Address buffer, Value value) const {
    const bool is_fp16 =
        C::math == Math::fp16 || (C::math != Math::bf16 && layer_.output.type == Type::fp16);
    this->for_each_matrix(buffer, [&](Address row, int first) {
      std::uint32_t words[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float x = value(2 * (first + i));
        const float y = value((2 * (first + i)) + 1);
        words[i] = is_fp16 ? round_pair<__half>(x, y) : round_pair<__nv_bfloat16>(x, y);
      }
      store_matrices(row, words);
    });
  }

  __device__ void hold_halves(const C::Sums& sums) {
    static_assert(C::chunk_buffers == 2 && Base::narrow_chunks == 4);
    if (elect_one()) tma_wait_for_reads<0>();
    __syncwarp();
#pragma unroll
    for (int chunk = 0; chunk < 2; ++chunk)
      stage_values(buffer_of(chunk), [&](int i) { return sums[(chunk * chunk_sums) + i]; });
#pragma unroll
    for (int i = 0; i < C::held_words; ++i)
      this->held_[i] = __float_as_uint(sums[C::held_words + i]);
    this->chunks_left_ = Base::narrow_chunks;
  }

  __device__ void store_late() {
    if constexpr (may_be_late) {
      const int chunk = Base::narrow_chunks - this->chunks_left_--;
      const Address buffer = buffer_of(chunk % 2);
      if (chunk >= 2) {
        if (elect_one()) tma_wait_for_reads<1>();
        __syncwarp();
        stage_values(buffer, [&](int i) {
          return quickly_gated(__uint_as_float(this->held_[i]), halved(layer_.sigmoid));
        });
#pragma unroll
        for (int i = 0; i < chunk_sums; ++i) this->held_[i] = this->held_[chunk_sums + i];
      }
      this->template send<2>(buffer, chunk * Base::narrow_cols);
    }
  }

  __device__ void store_all_late() {
#pragma unroll 1
    while (is_late() && this->chunks_left_ > 0) store_late();
  }

  static constexpr int chunk_sums = Base::narrow_cols / 2;

  const LayerParams& layer_;
  Handover<C> handover_;
};

}  // namespace matdyno::cuda::hopper
