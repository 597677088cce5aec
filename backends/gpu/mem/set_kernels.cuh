// The kernels that go through a working set in global memory. Before them come mem_arguments.cuh
// and the vendor's `lanes`, `set_threads`, `Stopwatch`, `load_link`, `Load`, `Store` and
// `warp_sum`.

constexpr int chase_rounds = 32;
constexpr int tiles_in_flight = 8;

__device__ inline Word line_address(const ChaseArguments& chain, Word line) {
  return reinterpret_cast<Word>(chain.memory) + line * line_bytes;
}

__device__ inline Word advance(const ChaseArguments& chain, Word line, Word distance) {
  return line + distance - (line + distance >= chain.lines ? chain.lines : 0);
}

extern "C" __global__ void mem_link(const ChaseArguments chain) {
  for (Word line = grid_thread(); line < chain.lines; line += gridDim.x * blockDim.x) {
    *reinterpret_cast<Word*>(line_address(chain, line)) =
        line_address(chain, advance(chain, line, chain.stride));
  }
}

// A launch starts with an empty L1, and one thread would take seconds to go round a large set. So
// the whole block first loads the lines that come before the start, in the chain's order.
__device__ inline Word warm_up(const ChaseArguments& chain) {
  __shared__ Word start;
  const Word leap = set_threads * chain.stride % chain.lines;
  Word line = (chain.first_warm_line + threadIdx.x * chain.stride) % chain.lines;
#pragma unroll 1
  for (Word i = threadIdx.x; i < chain.warm_lines; i += set_threads) {
    const Word next = load_link(line_address(chain, line));
    // No link is 0, but the test keeps every load alive.
    if (i + 1 == chain.warm_lines || next == 0) start = next;
    line = advance(chain, line, leap);
  }
  __syncthreads();
  return start;
}

extern "C" __global__ void __launch_bounds__(set_threads) mem_latency(const ChaseArguments chain) {
  Word address = warm_up(chain);
  Stopwatch watch(chain.spans);
  if (threadIdx.x != 0) return;
#pragma unroll 1
  for (unsigned left = chain.iterations; left > 0; --left) {
#pragma unroll
    for (int round = 0; round < chase_rounds; ++round) address = load_link(address);
    watch.lap();
  }
  *chain.end = address;
  watch.stop();
}

// The tiles of one block, pass after pass.
class Route {
 public:
  __device__ explicit Route(const StreamArguments& stream)
      : tiles_(stream.tiles),
        step_(stream.shares_set ? 1 : gridDim.x),
        restart_(stream.shares_set ? 0 : blockIdx.x),
        tile_(stream.shares_set ? blockIdx.x * tiles_ / gridDim.x : blockIdx.x) {}

  __device__ unsigned tiles_per_pass() const { return (tiles_ - restart_ + step_ - 1) / step_; }

  // The index of this thread's 16 bytes in the next tile.
  __device__ Word next() {
    const Word index = Word{tile_} * set_threads + threadIdx.x;
    tile_ = tile_ + step_ < tiles_ ? tile_ + step_ : restart_;
    return index;
  }

 private:
  unsigned tiles_;
  unsigned step_;
  unsigned restart_;
  unsigned tile_;
};

// All of a step's loads are issued before the first is used.
template <int tiles, typename Load, typename Use>
__device__ void step(Route& route, Load load, Use use) {
  Word indices[tiles];
  Pair values[tiles];
#pragma unroll
  for (int i = 0; i < tiles; ++i) values[i] = load(indices[i] = route.next());
#pragma unroll
  for (int i = 0; i < tiles; ++i) use(indices[i], values[i]);
}

template <typename Load, typename Use>
__device__ void go_through(const StreamArguments& stream, Load load, Use use) {
  Route route(stream);
  const unsigned pass = route.tiles_per_pass();
  unsigned left = stream.passes * pass;
#pragma unroll 1
  for (unsigned since_barrier = 0; left >= tiles_in_flight; left -= tiles_in_flight) {
    step<tiles_in_flight>(route, load, use);
    // A warp that hits runs ahead, and would do all its passes on its own small share of the set.
    if (stream.keeps_pace && (since_barrier += tiles_in_flight) >= pass) {
      __syncthreads();
      since_barrier = 0;
    }
  }
#pragma unroll 1
  for (; left > 0; --left) step<1>(route, load, use);
}

template <bool through_l1>
__device__ void add_up(const StreamArguments& stream) {
  Word sum = 0;
  go_through(stream, Load<through_l1>{stream.from},
             [&](Word, Pair value) { sum += value.x + value.y; });
  sum = warp_sum(sum);
  stream.sums[grid_thread() / lanes] = sum;
}

extern "C" __global__ void __launch_bounds__(set_threads, 1)
    mem_read(const StreamArguments stream) {
  add_up<false>(stream);
}

extern "C" __global__ void __launch_bounds__(set_threads, 1)
    mem_read_through_l1(const StreamArguments stream) {
  add_up<true>(stream);
}

extern "C" __global__ void __launch_bounds__(set_threads, 1)
    mem_write(const StreamArguments stream) {
  const auto pattern = [&](Word index) {
    const Word word = stream.first_word + 2 * index * stream.word_step;
    return Pair{word, word + stream.word_step};
  };
  go_through(stream, pattern, Store{stream.to});
}

extern "C" __global__ void __launch_bounds__(set_threads, 1)
    mem_copy(const StreamArguments stream) {
  go_through(stream, Load<false>{stream.from}, Store{stream.to});
}
