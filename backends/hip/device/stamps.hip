#include "backends/gpu/device/kernels.hpp"

namespace matdyno::gpu {
namespace {

using Pair = std::uint64_t __attribute__((vector_size(16)));

/// The operand of s_getreg that selects `bits` bits of a hardware register, from `first` on.
[[maybe_unused]] constexpr int field(int id, int first, int bits) {
  return (bits - 1) << 11 | first << 6 | id;
}
[[maybe_unused]] constexpr int hw_id = 4;
[[maybe_unused]] constexpr int xcc_id = 20;

__global__ void stamp_kernel(Stamp* slots) {
#if defined(__gfx942__) || defined(__gfx950__)
  // The die; then shader engine, array and CU.
  const unsigned unit = __builtin_amdgcn_s_getreg(field(xcc_id, 0, 3)) << 7 |
                        __builtin_amdgcn_s_getreg(field(hw_id, 8, 7));
  const std::uint64_t cycles = __builtin_amdgcn_s_memtime();
#elif defined(__GFX9__)
  const unsigned unit = __builtin_amdgcn_s_getreg(field(hw_id, 8, 8));
  const std::uint64_t cycles = __builtin_amdgcn_s_memtime();
#else
  // RDNA counts cycles for each SIMD apart, and RDNA 3 in only 20 bits.
  const unsigned unit = blockIdx.x;
  const std::uint64_t cycles = 0;
#endif
  // One store, in case two blocks land on the same CU.
  reinterpret_cast<Pair*>(slots)[unit % stamp_slots] =
      Pair{static_cast<std::uint64_t>(wall_clock64()), cycles};
}

}  // namespace

void launch_stamps(Stamp* slots, int units, Stream stream) {
  launch(stamp_kernel, units, 1, 0, stream, slots);
  require_launched();
}

}  // namespace matdyno::gpu
