// What the host and the kernels of the memory probes agree on. It is also compiled at run time, as
// the first part of a source, so it includes nothing.

#ifndef MATDYNO_MEM_ARGUMENTS
#define MATDYNO_MEM_ARGUMENTS

namespace matdyno::gpu::mem {

/// Every probe keeps its data at this shared address, so that the host can write addresses into it.
constexpr unsigned image_origin = 1024;

constexpr unsigned line_bytes = 128;

struct InstructionArguments {
  alignas(64) unsigned char tensor_map[128];  ///< For NVIDIA's tensor copies.
  const void* image;                          ///< Shared memory before the loop.
  void* image_after;
  const unsigned* lanes;  ///< By chain and lane: the first address; then what stores store.
  unsigned* registers;    ///< By thread and chain, after the loop.
  char* ring;             ///< The global memory that copies go round.
  void* spans;
  unsigned image_bytes;
  unsigned iterations;
  unsigned stride;     ///< Of a fragment's rows, in elements.
  unsigned ring_mask;  ///< The rounds of one lap, less one.
};

/// The chain goes from line i to line i + stride, modulo the lines.
struct ChaseArguments {
  char* memory;
  unsigned long long* end;  ///< Where the chain stood after the loop.
  void* spans;
  unsigned long long lines;
  unsigned long long stride;
  unsigned long long first_warm_line;
  unsigned long long warm_lines;  ///< They lead up to the line where the chase starts.
  unsigned iterations;
};

struct StreamArguments {
  const void* from;
  void* to;
  unsigned long long* sums;  ///< One for each warp.
  unsigned long long first_word;
  unsigned long long word_step;
  unsigned tiles;
  unsigned passes;
  bool shares_set;  ///< Every block goes through all the tiles, and not only through its own.
  bool keeps_pace;  ///< A block's warps meet after each pass.
};

}  // namespace matdyno::gpu::mem

#endif
