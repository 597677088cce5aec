#include "backends/gpu/data_kernels.cuh"
#include "backends/gpu/device/kernels.hpp"

namespace matdyno::gpu {

constexpr int data_blocks_per_unit = 8;

void launch_fill(void* array, Type type, std::int64_t count, const Fill& fill, int units,
                 Stream stream) {
  launch(fill_kernel, units * data_blocks_per_unit, data_threads, 0, stream, array, type, count,
         fill);
  require_launched();
}

void launch_checksum(const void* words, std::int64_t count, void* total, int units, Stream stream) {
  launch(checksum_kernel, units * data_blocks_per_unit, data_threads, 0, stream,
         static_cast<const std::uint64_t*>(words), count, static_cast<unsigned long long*>(total));
  require_launched();
}

}  // namespace matdyno::gpu
