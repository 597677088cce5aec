#pragma once

// The launch of the parallel kernel. Plain host code.

#include "backends/gpu/pool/plan.hpp"

namespace matdyno::gpu {

bool can_share(const PoolGeometry& g, PoolAccess access);

/// `means.largest_cluster` is 1 on a device that has no clusters.
PoolLaunch plan_shares(const PoolGeometry& g, PoolAccess access, const PoolMeans& means);

}  // namespace matdyno::gpu
