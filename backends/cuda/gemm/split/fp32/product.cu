#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "backends/cuda/gemm/hopper/config.cuh"
#include "backends/cuda/gemm/hopper/epilogue.cuh"
#include "backends/cuda/gemm/hopper/exchange.cuh"
#include "backends/cuda/gemm/hopper/ring.cuh"
#include "backends/cuda/gemm/hopper/slice.cuh"
#include "backends/cuda/gemm/hopper/wgmma.cuh"
#include "backends/cuda/gemm/split/fp32/params.hpp"

// All the products of pieces in one persistent kernel. A k-block takes a stage of the ring for each
// piece, so that every piece is loaded once however many products it is in.
namespace matdyno::cuda::split::fp32 {
namespace {

using hopper::Address;
using hopper::Ring;
using hopper::Role;
using hopper::Seat;
using hopper::Work;

/// To the family's ring and epilogue this is a tf32 kernel: it has fp32 sums and only fp32 output.
template <int Cols>
struct Config : hopper::Config<hopper::Math::tf32, tile_rows, Cols> {
  static constexpr int threads = product_threads(Cols);
  static constexpr bool trades_registers = fp32::trades_registers(Cols);
  static constexpr int stages = Config::tile.stages(false);
  static constexpr bool defers_output = has_spare_sums(Cols);
  static constexpr int held_words = (defers_output ? Cols : Config::tile.chunk_cols(4)) / 2;
};

/// One thread keeps one operand's part of the ring full.
template <class C>
__device__ void produce(const ProductParams& params, const Seat& seat, Ring<C> ring, int side,
                        int pieces) {
  const hopper::Schedule& schedule = params.schedule;
  const Operand& operand = params.operands[side];
  const hopper::Sharers sharers = hopper::sharers_of(seat, side == 0);
  // Every other wave runs backward, and so begins with what the last one left in L2.
  bool backward = false;
  for (int turn = seat.worker; schedule.has_work(seat.worker, turn);
       turn = schedule.next_turn(seat.worker, turn), backward = !backward) {
    const Work work = schedule.work(seat.worker, turn);
    const int position = side == 0 ? seat.tile_row(work.row) : seat.tile_col(work.col);
    int plane = (operand.layer_of(work.batch) * operand.layer_planes) +
                ((work.k_begin + (backward ? work.k_count - 1 : 0)) * pieces);
#pragma unroll 1
    for (int left = work.k_count; left > 0; --left, plane -= backward ? 2 * pieces : 0) {
#pragma unroll 1
      for (int piece = 0; piece < pieces; ++piece, ++plane, ring.advance()) {
        const hopper::Slice<> slice(params.inputs[side], sharers, position, plane);
        ring.wait_until_empty();
        slice.announce(ring.full());
        slice.load(side == 0 ? ring.rows() : ring.cols(), ring.full(), slice.is_shared());
      }
    }
  }
  // The block must not exit while the rest of its cluster may still signal its barriers.
#pragma unroll 1
  for (int stage = 0; stage < C::stages; ++stage, ring.advance()) ring.wait_until_empty();
}

/// The main loop of a consumer warp, whose warpgroup multiplies 64 of the tile's rows.
template <class C>
class Multiplier : hopper::RingReader<C> {
  using hopper::RingReader<C>::ring_, hopper::RingReader<C>::release;

 public:
  __device__ Multiplier(Ring<C> ring, const Seat& seat, int warp, int lane)
      : hopper::RingReader<C>(ring, seat, lane), group_(warp / hopper::group_warps) {
    if (group_ == 1) pass_turn();
  }

  /// Adds the ring's next k-block.
  template <class Way>
  __device__ void add_block(C::Sums& sums) {
    constexpr auto math = std::is_same_v<Way, FastWay> ? hopper::Math::fp16 : hopper::Math::bf16;
    constexpr auto terms = Way::terms();
    Address rows[Way::pieces], cols[Way::pieces], empty[Way::pieces];
#pragma unroll
    for (int piece = 0; piece < Way::pieces; ++piece, ring_.advance()) {
      rows[piece] = ring_.rows() + (group_ * hopper::panel_bytes);
      cols[piece] = ring_.cols();
      empty[piece] = ring_.empty();
      ring_.wait_until_full();
    }
    std::uint32_t words[C::sum_count];
    wait_for_turn();
#pragma unroll
    for (int i = 0; i < static_cast<int>(terms.size()); ++i) {
      const hopper::Descriptor<true> of_a(rows[terms[i].of_a]);
      const hopper::Descriptor<true> of_b(cols[terms[i].of_b]);
      hopper::wgmma_block<math>(words, of_a, of_b, i > 0);
      if (i + 1 == terms.size()) pass_turn();
      // Every third term is the first that has no use for another piece.
      if (i % 3 == 2) {
        hopper::wgmma_wait<1>();
        release(empty[i / 3]);
      }
    }
    hopper::wgmma_finish(words);
    release(empty[Way::pieces - 1]);
#pragma unroll
    for (int i = 0; i < C::sum_count; ++i) sums[i] += __uint_as_float(words[i]);
  }

 private:
  /// The warpgroups take turns at the matrix unit, so that each adds while the other multiplies.
  __device__ void wait_for_turn() const {
    asm volatile("bar.sync %0, 256;" ::"r"(1 + group_) : "memory");
  }
  __device__ void pass_turn() const {
    asm volatile("bar.arrive %0, 256;" ::"r"(2 - group_) : "memory");
  }

  int group_;
};

/// Undoes the scales of a warp's sums. The exponents are padded for tiles that hang over an edge.
template <class C>
__device__ void unscale(typename C::Sums& sums, const ProductParams& params, hopper::Corner corner,
                        int top) {
  const auto exponents = [&](const Operand& operand, int row) {
    return operand.exponents + operand.note_of(operand.layer_of(corner.layer), row);
  };
  const auto lane = static_cast<int>(hopper::unhoisted_lane());
  const int* const of_rows = exponents(params.operands[0], corner.outer + (lane / 4));
  const int* const of_cols = exponents(params.operands[1], corner.inner + (2 * (lane % 4)));
  const int row_shifts[2] = {shift_of(of_rows[0], top), shift_of(of_rows[8], top)};
#pragma unroll
  for (int i = 0; i < C::sum_count; ++i) {
    const int2 pair = *reinterpret_cast<const int2*>(of_cols + (8 * (i / 4)));
    sums[i] =
        unscaled(sums[i], row_shifts[i / 2 % 2] + shift_of(i % 2 == 0 ? pair.x : pair.y, top));
  }
}

template <class C, class SlotOf>
__device__ void add_pieces(typename C::Sums& sums, int pieces, SlotOf slot_of) {
  const auto add_chain = [&](typename C::Sums& to, int first, int end) {
#pragma unroll 1
    for (int part = first; part < end; ++part) slot_of(part).add_to(to);
  };
  if constexpr (has_spare_sums(C::cols)) {
#pragma unroll 1
    for (int first = 0; first < pieces; first += longest_chain) {
      typename C::Sums chain = {};
      add_chain(chain, first, min(first + longest_chain, pieces));
#pragma unroll
      for (int i = 0; i < C::sum_count; ++i) sums[i] += chain[i];
    }
  } else {
    add_chain(sums, 0, pieces);
  }
}

template <class C>
__device__ void consume(const ProductParams& params, const Seat& seat, Address shared, int warp,
                        int lane, bool is_safe_way) {
  const hopper::Schedule& schedule = params.schedule;
  Multiplier<C> multiplier(Ring<C>(shared, C::stages), seat, warp, lane);
  hopper::Epilogue<C> epilogue(params, shared, warp, lane);
  for (int turn = seat.worker; schedule.has_work(seat.worker, turn);
       turn = schedule.next_turn(seat.worker, turn)) {
    const Work work = schedule.work(seat.worker, turn);
    const hopper::Corner corner{seat.tile_col(work.col) * C::cols,
                                (seat.tile_row(work.row) * C::rows) + (warp * hopper::warp_rows),
                                work.batch};
    if (schedule.is_last(seat.worker, turn)) hopper::let_next_kernel_start();
    if (work.role != Role::helper) epilogue.expect(corner);

    typename C::Sums sums = {};
    const auto add_blocks = [&]<class Way>(Way) {
#pragma unroll 1
      for (int i = 0; i < work.k_count; ++i) {
        multiplier.template add_block<Way>(sums);
        if constexpr (C::defers_output) epilogue.step(corner);
      }
    };
    is_safe_way ? add_blocks(SafeWay{}) : add_blocks(FastWay{});
    if constexpr (C::defers_output) epilogue.flush(corner);

    if (work.role == Role::helper) {
      hopper::Slot<C>(params.exchange, seat, work.piece, warp, lane).send(sums);
      epilogue.hold_nothing();
      continue;
    }
    const int pieces = work.role == Role::owner ? schedule.pieces_per_tile : 0;
    add_pieces<C>(sums, pieces, [&](int part) {
      return hopper::Slot<C>(params.exchange, seat, work.piece + part, warp, lane);
    });
    unscale<C>(sums, params, corner, is_safe_way ? SafeWay::top : FastWay::top);
    epilogue.take(sums, corner);
  }
  epilogue.close();
}

/// Two consumer warpgroups, then a producer warp for each operand.
template <class C>
__global__ void __launch_bounds__(C::threads, 1)
    product(const __grid_constant__ ProductParams params) {
  extern __shared__ __align__(1024) std::byte shared_memory[];
  // The shuffle shows the compiler that the whole warp has the same number.
  const int warp = __shfl_sync(~0U, static_cast<int>(threadIdx.x / hopper::warp_threads), 0);
  const int lane = static_cast<int>(threadIdx.x % hopper::warp_threads);
  const Seat seat = hopper::find_seat();
  const auto shared = static_cast<Address>(__cvta_generic_to_shared(shared_memory));
  const Ring<C> ring(shared, C::stages);
  const int side = warp - C::consumer_warps;

  if (hopper::elect_one()) {
    if (side < 0) {
      ring.create_barriers(warp, seat.size());
    } else {
      hopper::tma_prefetch_map(params.inputs[side % 2].maps[hopper::whole_box]);
    }
  }
  __syncwarp();
  hopper::sync_cluster(seat);
  hopper::wait_for_earlier_kernels();
  const Verdict verdict = *params.verdict;
  if (__any_sync(~0U, verdict.needs_native != 0) != 0) return;
  const bool is_safe_way = __any_sync(~0U, verdict.needs_safe_way != 0) != 0;

  if (side < 0) {
    if constexpr (C::trades_registers) hopper::grow_registers<232>();
    consume<C>(params, seat, shared, warp, lane, is_safe_way);
  } else {
    if constexpr (C::trades_registers) hopper::shrink_registers<40>();
    if (side < hopper::producer_warps && hopper::elect_one()) {
      produce<C>(params, seat, ring, side, is_safe_way ? SafeWay::pieces : FastWay::pieces);
    }
  }
}

template <std::size_t Index = 0>
const void* search_widths(int cols) {
  if constexpr (Index == tile_widths.size()) {
    return nullptr;
  } else {
    if (cols != tile_widths[Index]) return search_widths<Index + 1>(cols);
    return reinterpret_cast<const void*>(&product<Config<tile_widths[Index]>>);
  }
}

}  // namespace

const void* product_kernel(int cols) { return search_widths(cols); }

}  // namespace matdyno::cuda::split::fp32
