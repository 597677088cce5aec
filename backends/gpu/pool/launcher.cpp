#include "backends/gpu/pool/launcher.hpp"

#include <algorithm>
#include <cstdint>

#include "backends/gpu/pool/kernel_table.hpp"
#include "base/text.hpp"

#ifndef __HIP_PLATFORM_AMD__
#include "backends/gpu/cuda_launch.hpp"
#endif

namespace matdyno::gpu {
namespace {

#ifndef __HIP_PLATFORM_AMD__
/// Returns how many blocks a cluster of the parallel kernel may then have on this device.
int allow_large_clusters(const void* kernel) {
  constexpr int most = 16;
  require_success(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
                  "allow large clusters");
  const cudaLaunchConfig_t config{.gridDim = most, .blockDim = parallel_threads};
  int largest = 0;
  require_success(cudaOccupancyMaxPotentialClusterSize(&largest, kernel, &config),
                  "find the largest cluster");
  return std::clamp(largest, 1, most);
}
#endif

}  // namespace

std::vector<std::string> pool_variant_names(const PoolProblem& problem, int units) {
  const auto variants = pool_variants(geometry_of(problem), units);
  std::vector<std::string> names(variants.size());
  std::ranges::transform(variants, names.begin(), &PoolVariant::name);
  return names;
}

PoolLauncher::PoolLauncher(const PoolProblem& problem, std::string_view variant, int units) {
  const PoolGeometry geometry = geometry_of(problem);
  const auto variants = pool_variants(geometry, units);
  const auto chosen =
      variant.empty() ? variants.begin() : std::ranges::find(variants, variant, &PoolVariant::name);
  if (chosen == variants.end()) {
    throw InputError("no pooling variant '" + printable(variant) + "' for this problem: use " +
                     join(pool_variant_names(problem, units), ", "));
  }
  const auto needs_alignment = [](PoolVariant each) { return is_vector(each.access); };
  chosen_ = load(geometry, *chosen, units);
  unaligned_ = needs_alignment(*chosen)
                   ? load(geometry, *std::ranges::find_if_not(variants, needs_alignment), units)
                   : chosen_;
}

void PoolLauncher::launch(const PoolOperands& operands, void* workspace, Stream stream) const {
  const Kernel& kernel = is_aligned(operands) ? chosen_ : unaligned_;
  PoolLaunch plan = workspace != nullptr ? kernel.plan : kernel.without_workspace;
  validate(plan.args.geometry, operands);
  plan.args.operands = operands;
  plan.args.workspace = workspace;
  enqueue(kernel, plan, stream);
}

PoolLauncher::Kernel PoolLauncher::load(const PoolGeometry& geometry, PoolVariant variant,
                                        int units) {
  Kernel kernel{.entry = pool_kernel_for(geometry, variant)};
  PoolMeans means{.units = units};
#ifndef __HIP_PLATFORM_AMD__
  // This also loads the kernel, which must not be left for a graph's recording.
  cudaFuncAttributes attributes{};
  require_success(cudaFuncGetAttributes(&attributes, kernel.entry), "load a pooling kernel");
  // Code for an older architecture does not wait for the kernel before it, even on a newer GPU.
  kernel.may_start_early = attributes.ptxVersion >= 90;
  if (attributes.ptxVersion >= 90 && variant.walk == PoolWalk::parallel)
    means.largest_cluster = allow_large_clusters(kernel.entry);
#endif
  kernel.without_workspace = plan_pool_launch(geometry, variant, means);
  means.has_workspace = true;
  kernel.plan = plan_pool_launch(geometry, variant, means);
  return kernel;
}

void PoolLauncher::enqueue(const Kernel& kernel, const PoolLaunch& plan, Stream stream) {
  const auto [x, y, z] = plan.block;
  const dim3 grid(plan.blocks);
  const dim3 block(x, y, z);
#ifdef __HIP_PLATFORM_AMD__
  if (std::uint64_t{grid.x} * x > UINT32_MAX)
    throw Unsupported("the output needs 2^32 threads or more along one axis of the grid");
  void* argument = const_cast<PoolArgs*>(&plan.args);
  require_success(hipLaunchKernel(kernel.entry, grid, block, &argument, 0, stream),
                  "launch a pooling kernel");
#else
  const Shares& shares = plan.args.shares;
  const CudaLaunch launch{
      .grid = grid,
      .threads = block,
      .cluster = shares.meeting == Meeting::in_cluster ? shares.parts.value() : 1,
      .starts_early = kernel.may_start_early};
  launch.run(kernel.entry, stream, plan.args);
#endif
}

}  // namespace matdyno::gpu
