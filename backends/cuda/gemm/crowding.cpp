#include "backends/cuda/gemm/crowding.hpp"

#include <algorithm>

#include "backends/cuda/gemm/status.hpp"
#include "backends/gpu/cuda_launch.hpp"
#include "backends/gpu/gemm/tiling.hpp"

namespace matdyno::cuda {

int shared_bytes_against_crowding(std::int64_t blocks, int resident, const portable::Gpu& gpu) {
  constexpr int granule = 128;
  const std::int64_t share = ceil_div(blocks, gpu.chip.units);
  if (!gpu.starts_early() || share >= resident) return 0;
  const int of_sm = gpu.chip.shared_bytes + reserved_shared_bytes;
  return static_cast<int>(of_sm / (share + 1)) - reserved_shared_bytes + granule;
}

LoadedKernel load_tiled_kernel(const GemmProblem& p, const gpu::TiledChoice& choice,
                               const portable::Gpu& gpu) {
  gpu::TiledKernel kernel = choice.kernel;
  const auto* const entry = reinterpret_cast<const void*>(kernel.entry);
  cudaFuncAttributes attributes{};
  require_success(cudaFuncGetAttributes(&attributes, entry), "load a kernel");
  const auto own_bytes = static_cast<int>(attributes.sharedSizeBytes);
  // The limit belongs to the kernel, which plans that need different amounts share.
  gpu::allow_shared_bytes(entry, gpu.chip.shared_bytes - own_bytes);

  // A longer launch gains less by an early start than it loses with the L1 cache that this takes.
  constexpr double most_cycles = 35000;
  if (choice.cycles > most_cycles) return {kernel, gpu.starts_early(), false};
  const std::int64_t blocks = p.batch * choice.splits * most_row_tiles(p, kernel.tile) *
                              ceil_div(output_columns(p), kernel.tile.n);
  kernel.dynamic_shared_bytes =
      std::max(kernel.dynamic_shared_bytes,
               shared_bytes_against_crowding(blocks, 2 * kernel.resident, gpu) - own_bytes);
  return {kernel, gpu.starts_early(), true};
}

}  // namespace matdyno::cuda
