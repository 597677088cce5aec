// The loops of the probes that load from shared memory and store to it. `Op::issue` is the row's
// instruction, with `Op::registers` registers. Before them come mem_arguments.cuh and the vendor's
// `lanes`, `Stopwatch`, `shared_image` and `publish_image`.

__device__ inline void copy_image(uint4* to, const uint4* from, unsigned bytes) {
#pragma unroll 1
  for (unsigned i = threadIdx.x; i < bytes / sizeof(uint4); i += blockDim.x) to[i] = from[i];
}

__device__ inline Stopwatch begin_probe(const InstructionArguments& arguments) {
  copy_image(shared_image(), static_cast<const uint4*>(arguments.image), arguments.image_bytes);
  publish_image();
  return Stopwatch(arguments.spans);
}

__device__ inline void end_probe(const InstructionArguments& arguments, Stopwatch& watch) {
  watch.stop();
  __syncthreads();
  copy_image(static_cast<uint4*>(arguments.image_after), shared_image(), arguments.image_bytes);
}

__device__ inline unsigned lane_value(const InstructionArguments& arguments, int index) {
  return arguments.lanes[index * lanes + threadIdx.x % lanes];
}

// The first register of each load is the address of the next, with no arithmetic between them.
template <typename Op, int ilp, int rounds>
__device__ void chase_loads(const InstructionArguments& arguments) {
  unsigned chains[ilp][Op::registers] = {};
#pragma unroll
  for (int chain = 0; chain < ilp; ++chain) chains[chain][0] = lane_value(arguments, chain);
  Stopwatch watch = begin_probe(arguments);
#pragma unroll 1
  for (unsigned left = arguments.iterations; left > 0; --left) {
#pragma unroll
    for (int i = 0; i < rounds * ilp; ++i) {
      Op::issue(chains[i % ilp], chains[i % ilp][0], arguments.stride);
    }
    watch.lap();
  }
  end_probe(arguments, watch);
#pragma unroll
  for (int i = 0; i < ilp * Op::registers; ++i) {
    arguments.registers[threadIdx.x * ilp * Op::registers + i] =
        chains[i / Op::registers][i % Op::registers];
  }
}

// The first register counts the iterations, so that what stays in memory shows that all ran.
template <typename Op, int ilp, int rounds>
__device__ void repeat_stores(const InstructionArguments& arguments) {
  unsigned addresses[ilp];
  unsigned values[Op::registers];
#pragma unroll
  for (int chain = 0; chain < ilp; ++chain) addresses[chain] = lane_value(arguments, chain);
#pragma unroll
  for (int i = 0; i < Op::registers; ++i) values[i] = lane_value(arguments, ilp + i);
  Stopwatch watch = begin_probe(arguments);
#pragma unroll 1
  for (unsigned left = arguments.iterations; left > 0; --left) {
    ++values[0];
#pragma unroll
    for (int i = 0; i < rounds * ilp; ++i) Op::issue(values, addresses[i % ilp], 0);
    watch.lap();
  }
  end_probe(arguments, watch);
}
