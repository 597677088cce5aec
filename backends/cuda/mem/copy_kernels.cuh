// The loops of the probes that copy between global and shared memory. Each chain of each warp has
// a slot of `Op::bytes` in shared memory. In a round a warp starts a copy for each of its slots and
// waits for them all. The rounds go round a ring in global memory that only L2 can hold.

// Before CUDA 12.8 a bulk load must name the cluster's shared memory, which in a cluster of one
// block is the same. On sm_120 that spelling becomes a call.
#if __CUDA_ARCH__ == 900
#define FROM_GLOBAL_TO_BLOCK "::cluster.global"
#else
#define FROM_GLOBAL_TO_BLOCK "::cta.global"
#endif

struct Transfer {
  unsigned shared;
  char* global;
  const void* tensor_map;
  unsigned x;  // Of the box, in bytes.
  unsigned y;
  unsigned barrier;
};

// Through a shuffle, from which the compiler learns that all lanes have the same.
__device__ inline unsigned warp_index() { return __shfl_sync(~0U, threadIdx.x / lanes, 0); }

struct CopyGroup {
  static constexpr bool by_every_lane = true;
  unsigned barrier = 0;
  __device__ void expect(unsigned) {}
  __device__ void wait() { asm volatile("cp.async.wait_all;" ::: "memory"); }
};

#if __CUDA_ARCH__ >= 900
struct BulkGroup {
  static constexpr bool by_every_lane = false;
  unsigned barrier = 0;
  __device__ void expect(unsigned) {}
  __device__ void wait() {
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
  }
};

struct TransactionBarrier {
  static constexpr bool by_every_lane = false;
  unsigned barrier;
  unsigned phase = 0;

  __device__ explicit TransactionBarrier(unsigned address) : barrier(address) {
    asm volatile(
        "mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async.shared::cta;" ::"r"(barrier)
        : "memory");
  }
  __device__ void expect(unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
                 : "memory");
  }
  __device__ void wait() {
    asm volatile(
        "{.reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done "
        "bra again;}" ::"r"(barrier),
        "r"(phase)
        : "memory");
    phase ^= 1;
  }
};
#endif

template <typename Completion>
__device__ bool is_issuer() {
  unsigned elected = 1;
  if constexpr (!Completion::by_every_lane) {
    asm volatile("{.reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p;}"
                 : "=r"(elected));
  }
  return elected != 0;
}

template <typename Op, typename Completion, int ilp, int rounds>
__device__ void repeat_copies(const InstructionArguments& arguments) {
  const unsigned warp = warp_index();
  const unsigned slots = blockDim.x / lanes * ilp;
  const unsigned lane_offset =
      Completion::by_every_lane ? threadIdx.x % lanes * (Op::bytes / lanes) : 0;
  Stopwatch watch = begin_probe(arguments);
  if (is_issuer<Completion>()) {
    Completion completion{image_origin + arguments.image_bytes + 8 * warp};
#pragma unroll 1
    for (unsigned first = 0; first != arguments.iterations * rounds; first += rounds) {
#pragma unroll
      for (int round = 0; round < rounds; ++round) {
        const unsigned piece = ((first + round) & arguments.ring_mask) * slots + warp * ilp;
        char* const global = arguments.ring + (piece * Op::bytes + lane_offset);
        completion.expect(ilp * Op::bytes);
#pragma unroll
        for (int chain = 0; chain < ilp; ++chain) {
          Op::issue({image_origin + (warp * ilp + chain) * Op::bytes + lane_offset,
                     global + chain * Op::bytes, arguments.tensor_map,
                     (piece + chain) % boxes_across * box_line_bytes,
                     (piece + chain) / boxes_across * (Op::bytes / box_line_bytes),
                     completion.barrier});
        }
        completion.wait();
      }
    }
  }
  __syncwarp();
  end_probe(arguments, watch);
}
