// The sizes that the host and NVIDIA's memory probes agree on. NVRTC compiles it too.

#ifndef MATDYNO_MEM_GEOMETRY
#define MATDYNO_MEM_GEOMETRY

namespace matdyno::cuda::mem {

constexpr int lanes = 32;
constexpr unsigned set_threads = 1024;

/// A tensor is rows of `tensor_pitch` bytes, and a box is one swizzled line from each of some rows.
constexpr unsigned box_line_bytes = 128;
constexpr unsigned boxes_across = 16;
constexpr unsigned tensor_pitch = boxes_across * box_line_bytes;

}  // namespace matdyno::cuda::mem

#endif
