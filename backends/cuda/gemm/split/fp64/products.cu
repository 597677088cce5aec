#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "backends/cuda/gemm/hopper/config.cuh"
#include "backends/cuda/gemm/hopper/multiply.cuh"
#include "backends/cuda/gemm/hopper/producer.cuh"
#include "backends/cuda/gemm/split/fp64/passes.cuh"
#include "backends/cuda/gemm/split/fp64/residue.hpp"
#include "backends/gpu/cuda_launch.hpp"

// The int8 kernel of the Hopper family, with another end to each tile. Planes are padded to whole
// tiles, so there are no edges.
namespace matdyno::cuda::split::fp64 {
namespace {

using namespace hopper;
using C = Config<Math::int8, product_variant.tile.rows, product_variant.tile.cols>;

/// No tile waits in registers here, so the producers can have more than they usually do.
constexpr int consumer_registers = 232;
constexpr int producer_registers = 40;

__constant__ const Reducers<1> reducers = make_reducers<1>();

/// In k-blocks.
constexpr int checkpoint_spacing = 256;

struct Job {
  Params params;
  Divisor entries;
  Evidence* evidence;
  std::uint32_t* arrivals;
  int tiles_between_checkpoints;
};

/// Over hundreds of tiles the SMs drift apart, until they no longer share their operands in L2 and
/// memory delivers them twice as often. So those ahead now and then wait for the others.
/// No result depends on it, and blocks that are kept waiting long give it up.
class Checkpoints {
 public:
  __device__ Checkpoints(const Job& job, int warp)
      : job_(job), tiles_left_(warp == 0 ? job.tiles_between_checkpoints : -1) {}

  /// Whether the next tile begins at a checkpoint.
  __device__ bool pass_tile() {
    if (--tiles_left_ != 0) return false;
    if (elect_one()) atomicAdd(job_.arrivals, 1);
    __syncwarp();
    expected_ += gridDim.x * gridDim.y;
    return true;
  }

  __device__ void wait_for_others() {
    constexpr int patience = 200;
#pragma unroll 1
    for (int looks = 0; looks < patience; ++looks) {
      // The vote shows the compiler that the warp stays together.
      if (__all_sync(~0U, *static_cast<volatile std::uint32_t*>(job_.arrivals) >= expected_)) {
        tiles_left_ = job_.tiles_between_checkpoints;
        return;
      }
    }
  }

 private:
  const Job& job_;
  int tiles_left_;
  std::uint32_t expected_ = 0;
};

__device__ void note_least(const C::Sums& sums, Evidence* evidence, int lane) {
  std::uint32_t least = sums[0];
#pragma unroll
  for (const std::uint32_t sum : sums) least = min(least, sum);
  least = __reduce_min_sync(~0U, least);
  if (lane == 0) atomicMax(&evidence->least_levels_complement, ~least);
  __syncwarp();
}

__device__ void store_residues(const C::Sums& sums, const Reducer<1> reduce, Packet* out) {
  const auto byte = [&](int i) { return reduce(biased_sum(sums[i])); };
  const auto word = [&](int i) {
    return pack_bytes(byte(i), byte(i + 1), byte(i + 2), byte(i + 3));
  };
#pragma unroll
  for (int i = 0; i < C::sum_count; i += sizeof(Packet), out += warp_threads) {
    store_streaming(out, Packet{word(i), word(i + 4)});
  }
}

template <Planes Kind>
__device__ void consume(const Job& job, const Schedule& schedule, const Seat& seat, Ring<C> ring,
                        int warp, int lane) {
  const Params& params = job.params;
  Multiplier<C> multiplier(params, ring, seat, warp, lane);
  // See `Tuning::lag`.
  const int blocks = schedule.k_blocks;
  const bool is_second = warp >= group_warps;
  const int meeting =
      blocks >= params.tuning.stages ? blocks - (is_second ? params.tuning.lag : 0) : -1;

  Checkpoints checkpoints(job, warp);
  bool at_checkpoint = false;
  for (int turn = seat.worker; turn < schedule.whole_tiles; turn += schedule.workers) {
    Multiplier<C>::Words words;
    multiplier.start(words, blocks, [&](int issued) {
      if (issued == 1 && at_checkpoint) checkpoints.wait_for_others();
      if (issued == meeting) meet_other_warpgroup(is_second);
      return issued < meeting ? meeting : blocks;
    });
    const Work work = schedule.work(seat.worker, turn);
    const int row = (seat.tile_row(work.row) * C::rows) + (warp * warp_rows);
    const int col = seat.tile_col(work.col) * C::cols;
    const std::int64_t strip =
        ((std::int64_t{work.layer} * params.output.rows) + row) / packet_side;
    Packet* const out = static_cast<Packet*>(params.output.d) +
                        (((strip * params.output.cols) + col) / packet_side * warp_threads) + lane;
    const Reducer<1> reduce = reducers[job.entries.quotient(work.layer)];
    at_checkpoint = checkpoints.pass_tile();
    C::Sums sums;
    multiplier.finish(words, sums);
    if constexpr (Kind == Planes::levels) {
      note_least(sums, job.evidence, lane);
    } else {
      store_residues(sums, reduce, out);
    }
  }
}

template <Planes Kind>
__global__ void __launch_bounds__(C::threads, 1) multiply_bytes(const __grid_constant__ Job job) {
  extern __shared__ __align__(1024) std::byte shared_memory[];
  wait_for_earlier_kernels();
  // The shuffles show the compiler that the whole warp has the same numbers.
  const int count = __shfl_sync(
      ~0U, __ldcg(Kind == Planes::levels ? &job.evidence->needs_levels : &job.evidence->count), 0);
  const int warp = __shfl_sync(~0U, static_cast<int>(threadIdx.x / warp_threads), 0);
  const Seat seat = find_seat();
  Schedule schedule = job.params.schedule;
  schedule.whole_tiles = count * job.entries.value() * schedule.layer_tiles.value();
  if (seat.worker >= schedule.whole_tiles) return;

  const Ring<C> ring(static_cast<Address>(__cvta_generic_to_shared(shared_memory)),
                     job.params.tuning.stages);
  if (warp < C::consumer_warps) {
    if (elect_one()) ring.create_barriers(warp, seat.size());
    __syncwarp();
    sync_cluster(seat);
    grow_registers<consumer_registers>();
    consume<Kind>(job, schedule, seat, ring, warp, static_cast<int>(threadIdx.x % warp_threads));
  } else {
    Producer<C> producer(job.params, schedule, seat, ring, warp % 2 == 0);
    sync_cluster(seat);
    shrink_registers<producer_registers>();
    if (warp < C::consumer_warps + producer_warps && elect_one()) producer.run();
  }
}

const void* kernel_for(Planes kind) {
  return reinterpret_cast<const void*>(kind == Planes::levels ? multiply_bytes<Planes::levels>
                                                              : multiply_bytes<Planes::residues>);
}

}  // namespace

void multiply_planes(Planes kind, const Params& params, int entries, const Queue& queue) {
  const Job job{params, Divisor(entries), queue.evidence, queue.arrivals,
                std::max(1, checkpoint_spacing / params.schedule.k_blocks)};
  const dim3 cluster(product_variant.cluster_rows, product_variant.cluster_cols);
  const gpu::CudaLaunch launch{.grid = dim3(params.schedule.workers * cluster.x, cluster.y),
                               .threads = C::threads,
                               .shared_bytes = C::tile.shared_bytes(params.tuning.stages),
                               .cluster = cluster,
                               .starts_early = true};
  launch.run(kernel_for(kind), queue.stream, job);
}

void load_product_kernels() {
  for (const Planes kind : {Planes::levels, Planes::residues})
    gpu::allow_shared_bytes(kernel_for(kind), max_shared_bytes);
}

}  // namespace matdyno::cuda::split::fp64
