// See backends/gpu/numerics/dot_operands.hpp. Each `period` lanes hold the same k of all the rows,
// so they load the same registers.

struct DotArguments {
  const void* a;
  const void* b;
  const unsigned* c;
  unsigned* d;
  int steps;
};

template <typename Instruction, int period, unsigned metadata>
__device__ void run_dots(const DotArguments& in) {
  using Sums = typename Instruction::Sums;
  constexpr int groups = lanes / period;
  constexpr int registers = sizeof(Sums) / sizeof(unsigned);
  const Word dot = blockIdx.x;
  const Word first = dot * in.steps * groups + threadIdx.x / period;
  const auto* a = static_cast<const typename Instruction::A*>(in.a) + first;
  const auto* b = static_cast<const typename Instruction::B*>(in.b) + first;

  // Each register by itself: given one value for all, LLVM 19 never finishes compiling for gfx908.
  Registers<registers> words;
#pragma unroll
  for (unsigned& word : words.words) {
    word = in.c[dot];
    asm volatile("" : "+v"(word));
  }
  Sums sums = words;
#pragma unroll 1
  for (int step = 0; step < in.steps; ++step, a += groups, b += groups)
    sums = Instruction::issue(*a, *b, sums, metadata);

  __builtin_memcpy(&words, &sums, sizeof words);
  unsigned chosen = 0;
#pragma unroll
  for (int i = 0; i < registers; ++i) chosen |= i == dot / lanes % registers ? words.words[i] : 0;
  if (threadIdx.x == dot % lanes) in.d[dot] = chosen;
}
