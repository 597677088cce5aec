#include "python/binding/gpu.hpp"

#include "backends/cuda/device/describe.hpp"
#include "backends/cuda/device/nvml_sensor.hpp"
#include "backends/cuda/gemm/status.hpp"
#include "backends/cuda/worker/open.hpp"
#include "matdyno/cuda_gemm.hpp"
#include "matdyno/cuda_pool.hpp"
#include "python/binding/cuda/workspaces.hpp"

namespace matdyno::python::gpu {
namespace {

class CurrentDevice {
 public:
  explicit CurrentDevice(int ordinal) : ordinal_(ordinal) {
    cuda::require_success(cudaGetDevice(&earlier_), "find the current device");
    // A thread that has not used CUDA yet has no context, even on device 0.
    cuda::require_success(cudaSetDevice(ordinal), "use the device");
  }
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;
  ~CurrentDevice() {
    if (earlier_ != ordinal_) cudaSetDevice(earlier_);
  }

 private:
  int ordinal_;
  int earlier_ = 0;
};

std::uint64_t number_a_plan() {
  static std::uint64_t plans_made = 0;
  return plans_made++;
}

/// Returns a function of the operands and a stream, which finds the plan its workspace.
template <class Make>
auto plan_on(int ordinal, Make make) {
  const RelaxedCapture relaxed;
  const CurrentDevice planning(ordinal);
  const std::shared_ptr plan = make();
  return [plan, ordinal, number = number_a_plan(), bytes = plan->workspace_bytes()](
             const auto& operands, void* on) {
    const CurrentDevice launching(ordinal);
    auto* stream = static_cast<cudaStream_t>(on);
    plan->launch(operands, bytes > 0 ? workspace_for(number, bytes, stream) : nullptr, stream);
  };
}

}  // namespace

Backend backend() { return {.discover = cuda::discover, .open = cuda::open_device}; }

std::unique_ptr<Sensor> open_sensor(const DeviceInfo& device) {
  return cuda::open_nvml_sensor(device);
}

std::shared_ptr<void> use_device(int ordinal) { return std::make_shared<CurrentDevice>(ordinal); }

std::shared_ptr<void> join_recording(void* stream) {
  cudaStreamCaptureStatus status{};
  cuda::require_success(cudaStreamIsCapturing(static_cast<cudaStream_t>(stream), &status),
                        "use the stream");
  return status == cudaStreamCaptureStatusNone ? nullptr : std::make_shared<RelaxedCapture>();
}

GemmPlan plan_gemm(const GemmProblem& problem, int ordinal, const std::string& variant) {
  return plan_on(ordinal, [&] { return cuda::plan_gemm(problem, variant); });
}

PoolPlan plan_pool(const PoolProblem& problem, int ordinal) {
  return plan_on(ordinal, [&] { return cuda::plan_pool(problem); });
}

}  // namespace matdyno::python::gpu
