// What every generated kernel has after probe_arguments.cuh and the constant `lanes`.

using Word = unsigned long long;

template <typename Element, int count>
using Vector = Element __attribute__((ext_vector_type(count)));

__device__ inline Word grid_thread() { return Word{blockIdx.x} * blockDim.x + threadIdx.x; }

// Keeps the compiler from moving instructions across.
__device__ inline void keep_order() { __builtin_amdgcn_sched_barrier(0); }

// A lane's part of an operand. It becomes whichever type a builtin asks for, as those differ from
// one instruction, and one compiler, to the next.
template <int count>
struct Registers {
  unsigned words[count];

  template <typename Wanted>
  __device__ operator Wanted() const {
    Wanted value = {};
    __builtin_memcpy(&value, words, sizeof value < sizeof words ? sizeof value : sizeof words);
    return value;
  }
};

template <int id, int first_bit, int bits>
__device__ unsigned hardware_register() {
  return __builtin_amdgcn_s_getreg((bits - 1) << 11 | first_bit << 6 | id);
}

// The CU or WGP, numbered by its place on the chip.
__device__ inline int unit_id() {
#if defined(__GFX11__) || defined(__GFX12__)
  constexpr int hw_id1 = 23;
  return hardware_register<hw_id1, 18, 3>() << 5 | hardware_register<hw_id1, 16, 1>() << 4 |
         hardware_register<hw_id1, 10, 4>();
#elif defined(__gfx942__) || defined(__gfx950__)
  constexpr int hw_id = 4;
  constexpr int xcc_id = 20;
  return hardware_register<xcc_id, 0, 4>() << 8 | hardware_register<hw_id, 8, 8>();
#else
  constexpr int hw_id = 4;
  return hardware_register<hw_id, 8, 8>();
#endif
}

__device__ inline Word wall_clock_ticks() {
#if defined(__GFX11__) || defined(__GFX12__)
  constexpr int get_realtime = 0x83;
  return __builtin_amdgcn_s_sendmsg_rtnl(get_realtime);
#else
  return __builtin_amdgcn_s_memrealtime();
#endif
}

// Times a wavefront's loop. The host finishes the span: see backends/hip/isa/spans.hpp.
class Stopwatch {
 public:
  __device__ explicit Stopwatch(void* spans) : spans_(static_cast<WarpSpan*>(spans)) {
    wait_for_memory();
    __syncthreads();
    begin_ticks_ = wall_clock_ticks();
#if defined(__GFX11__) || defined(__GFX12__)
    // The answers come one by one, and the wavefronts must start together.
    wait_for_memory();
    __syncthreads();
#endif
    keep_order();
    begin_ = last_ = __builtin_readcyclecounter();
    wait_for_memory();
    keep_order();
  }

  // Call at each iteration: RDNA 3 counts only 20 bits.
  __device__ void lap() {
#ifdef __GFX11__
    last_ += static_cast<unsigned>(__builtin_readcyclecounter() - last_) & 0xfffff;
#endif
  }

  __device__ void stop() {
    keep_order();
#ifdef __GFX11__
    lap();
#else
    last_ = __builtin_readcyclecounter();
#endif
    const Word end_ticks = wall_clock_ticks();
    keep_order();
    WarpSpan& span = spans_[grid_thread() / lanes];
    span.unit = unit_id();
    span.block = blockIdx.x;
#if defined(__GFX11__) || defined(__GFX12__)
    span.begin_cycle = 0;
    span.end_cycle = last_ - begin_;
#else
    span.begin_cycle = begin_;
    span.end_cycle = last_;
#endif
    span.begin_ns = begin_ticks_;
    span.end_ns = end_ticks;
    span.share = 1;
  }

 private:
  __device__ static void wait_for_memory() {
#ifdef __GFX12__
    asm volatile("s_wait_loadcnt 0\ns_wait_kmcnt 0" ::: "memory");
#else
    __builtin_amdgcn_s_waitcnt(0);
#endif
  }

  WarpSpan* spans_;
  Word begin_ticks_;
  Word begin_;
  Word last_;
};
