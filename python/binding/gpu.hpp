#pragma once

// All that the binding needs of a GPU's back end. A build without one has absent/ for cuda/.

#include <functional>
#include <memory>
#include <string>

#include "energy/sensor.hpp"
#include "matdyno/gemm_problem.hpp"
#include "matdyno/pool_problem.hpp"
#include "worker/worker.hpp"

namespace matdyno::python::gpu {

Backend backend();
std::unique_ptr<Sensor> open_sensor(const DeviceInfo& device);

/// Makes a device the thread's current one while it lives, which a framework would notice.
std::shared_ptr<void> use_device(int ordinal);

/// Null unless the stream is being recorded. While it lives, the thread may allocate all the same.
std::shared_ptr<void> join_recording(void* stream);

// A plan owns its workspaces: one for each stream and each graph.

using GemmPlan = std::function<void(const GemmOperands&, void* stream)>;

GemmPlan plan_gemm(const GemmProblem& problem, int ordinal, const std::string& variant);

using PoolPlan = std::function<void(const PoolOperands&, void* stream)>;

PoolPlan plan_pool(const PoolProblem& problem, int ordinal);

}  // namespace matdyno::python::gpu
