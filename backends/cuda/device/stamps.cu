#include "backends/gpu/device/kernels.hpp"

namespace matdyno::gpu {
namespace {

__global__ void stamp_kernel(Stamp* slots) {
  unsigned sm = 0;
  std::uint64_t nanoseconds = 0;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  const std::uint64_t cycles = clock64();
  // One store, in case two blocks land on the same SM.
  reinterpret_cast<ulonglong2*>(slots)[sm % stamp_slots] = make_ulonglong2(nanoseconds, cycles);
}

}  // namespace

void launch_stamps(Stamp* slots, int units, Stream stream) {
  stamp_kernel<<<units, 1, 0, stream>>>(slots);
  require_launched();
}

}  // namespace matdyno::gpu
