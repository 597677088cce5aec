#include "backends/cuda/device/kernels.hpp"
#include "backends/cuda/gemm/status.hpp"
#include "backends/gpu/data_kernels.cuh"

namespace matdyno::cuda {
namespace {

constexpr int data_blocks_per_sm = 8;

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

void launch_stamps(Stamp* slots, int sms, cudaStream_t stream) {
  stamp_kernel<<<sms, 1, 0, stream>>>(slots);
  require_success(cudaGetLastError(), "launch a kernel");
}

void launch_fill(void* array, Type type, std::int64_t count, const Fill& fill, int sms,
                 cudaStream_t stream) {
  gpu::fill_kernel<<<sms * data_blocks_per_sm, gpu::data_threads, 0, stream>>>(array, type, count,
                                                                               fill);
  require_success(cudaGetLastError(), "launch a kernel");
}

void launch_checksum(const void* words, std::int64_t count, void* total, int sms,
                     cudaStream_t stream) {
  gpu::checksum_kernel<<<sms * data_blocks_per_sm, gpu::data_threads, 0, stream>>>(
      static_cast<const std::uint64_t*>(words), count, static_cast<unsigned long long*>(total));
  require_success(cudaGetLastError(), "launch a kernel");
}

}  // namespace matdyno::cuda
