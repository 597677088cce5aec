#pragma once

#include <cstdint>

#include "backends/cuda/gemm/hopper/layer/patch.cuh"

namespace matdyno::cuda::hopper {

/// A promoted tile has no registers to wait in, and its warps have no time to spare. So a warpgroup
/// stages all of its 16-bit output, and a further warp passes that to TMA while the next tile is
/// multiplied.
template <class C>
class Handover {
 public:
  /// For the warpgroup of `warp`.
  __device__ Handover(Address shared, int warp) : shared_(shared), group_(warp / group_warps) {}

  __device__ static void create_barriers(Address shared) {
    for (int warp = 0; warp < C::consumer_warps; warp += group_warps) {
      const Handover handover(shared, warp);
      barrier_init(handover.staged(), group_warps);
      barrier_init(handover.free(), 1);
    }
  }

  __device__ void wait_until_free() const { barrier_wait(free(), lap_ ^ 1U); }

  /// Called by each warp that has staged its rows.
  __device__ void give() {
    __syncwarp();
    if (elect_one()) barrier_arrive(staged());
    __syncwarp();
    lap_ ^= 1U;
  }

  /// Stores the rows of those warps that have all 16. `share` is that of the first.
  __device__ void store(const LayerParams& params, const LayerShare& share) {
    constexpr int cols = C::template chunk_cols<2>;
    barrier_wait(staged(), lap_);
    if (elect_one()) {
      fence_for_tma();
      const std::uint64_t policy = cache_policy(params.tuning.streamed_output);
      Address rows = shared_ + barrier_bytes + (group_ * group_warps * warp_bytes);
      const int end = min(share.row_end, share.corner.outer + warpgroup_rows);
#pragma unroll 1
      for (Corner at = share.corner; at.outer + warp_rows <= end; at.outer += warp_rows) {
#pragma unroll 1
        for (int chunk = params.is_gated() ? chunks / 2 : 0; chunk < chunks; ++chunk) {
          tma_store(params.output_map, {at.inner + (chunk * cols), at.outer, at.layer},
                    rows + (chunk * C::chunk_bytes), policy);
        }
        tma_end_group();
        rows += warp_bytes;
      }
      tma_wait_for_reads<0>();
      barrier_arrive(free());
    }
    __syncwarp();
    lap_ ^= 1U;
  }

 private:
  static constexpr int chunks = C::chunk_buffers;
  static constexpr int warp_bytes = chunks * C::chunk_bytes;

  [[nodiscard]] __device__ Address staged() const {
    return shared_ + LayerRoom::handover_barriers + (16 * group_);
  }
  [[nodiscard]] __device__ Address free() const { return staged() + 8; }

  Address shared_;
  int group_;
  std::uint32_t lap_ = 0;
};

}  // namespace matdyno::cuda::hopper
