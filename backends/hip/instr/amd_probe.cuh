// The loop of the arithmetic probes. The instructions are builtins and not assembly, because the
// hardware leaves it to the compiler to put waits between dependent ones.

template <typename Part>
__device__ Part own_part(const char* fragment) {
  return reinterpret_cast<const Part*>(fragment)[threadIdx.x % lanes];
}

// `Instruction` has the types `A`, `B` and `Sums`, and `issue`.
template <typename Instruction, int a_offset, int b_offset, int extra_offset>
struct BuiltinOp {
  using Sums = typename Instruction::Sums;
  static constexpr int sums_bytes = sizeof(Sums) * lanes;

  typename Instruction::A a;
  typename Instruction::B b;
  unsigned extra;

  __device__ explicit BuiltinOp(const char* inputs)
      : a(own_part<decltype(a)>(inputs + a_offset)),
        b(own_part<decltype(b)>(inputs + b_offset)),
        extra(own_part<unsigned>(inputs + extra_offset)) {}

  __device__ static void load(Sums& sums, const char* from) { sums = own_part<Sums>(from); }
  __device__ void issue(Sums& sums) const { sums = Instruction::issue(a, b, sums, extra); }
  __device__ static void store(const Sums& sums, char* to) {
    reinterpret_cast<Sums*>(to)[threadIdx.x % lanes] = sums;
  }
};

// Not an array, which LLVM 22 turns into one long vector and then copies in the loop.
template <typename Sums, int count>
struct Chains {
  Chains<Sums, count - 1> earlier;
  Sums last;

  template <typename Visit>
  __device__ __attribute__((always_inline)) void each(Visit visit) {
    earlier.each(visit);
    visit(last, count - 1);
  }
};

template <typename Sums>
struct Chains<Sums, 0> {
  template <typename Visit>
  __device__ void each(Visit) {}
};

template <typename Op, int ilp, int rounds>
__device__ __attribute__((always_inline)) void run_chains(const ProbeArguments& arguments) {
  using Sums = typename Op::Sums;
  const Op op(arguments.inputs);
  Chains<Sums, ilp> chains;
  chains.each([&](Sums& sums, int i) { Op::load(sums, arguments.start + i * Op::sums_bytes); });

  Stopwatch watch(arguments.spans);
  unsigned left = arguments.iterations;
#pragma unroll 1
  do {
#pragma unroll
    for (int round = 0; round < rounds; ++round) {
      chains.each([&](Sums& sums, int) {
        op.issue(sums);
        keep_order();
      });
    }
    watch.lap();
  } while (--left > 0);
  watch.stop();

  char* const results = arguments.results + grid_thread() / lanes * (ilp * Op::sums_bytes);
  chains.each([&](Sums& sums, int i) { Op::store(sums, results + i * Op::sums_bytes); });
}
