#include "backends/cuda/device/batch.hpp"

#include <algorithm>
#include <exception>
#include <vector>

#include "backends/cuda/device/kernels.hpp"
#include "backends/cuda/gemm/status.hpp"
#include "core/clock.hpp"

namespace matdyno::cuda {
namespace {

BatchTime time_between(const Stamp* starts, const Stamp* ends) {
  std::uint64_t last_start = 0;
  std::uint64_t first_end = UINT64_MAX;
  double cycles = 0;
  double nanoseconds = 0;
  for (int sm = 0; sm < stamp_slots; ++sm) {
    const auto [start, end] = std::pair(starts[sm], ends[sm]);
    last_start = std::max(last_start, start.nanoseconds);
    if (end.nanoseconds != 0) first_end = std::min(first_end, end.nanoseconds);
    // Each SM counts its own cycles, so only those that both launches reached tell the clock.
    if (start.nanoseconds == 0 || end.nanoseconds <= start.nanoseconds ||
        end.cycles <= start.cycles)
      continue;
    cycles += static_cast<double>(end.cycles - start.cycles);
    nanoseconds += static_cast<double>(end.nanoseconds - start.nanoseconds);
  }
  BatchTime time{.device_s =
                     static_cast<double>(static_cast<std::int64_t>(first_end - last_start)) * 1e-9};
  if (nanoseconds > 0) time.clock = Clock{cycles / nanoseconds * 1e9};
  return time;
}

class StampedBatch : public Batch {
 public:
  StampedBatch(CudaDevice& device, const Launch& launch, int count)
      : device_(device), launch_(launch), count_(count) {}

  BatchTime run() final {
    std::vector<Stamp> stamps(2 * stamp_slots);
    const std::size_t bytes = stamps.size() * sizeof(Stamp);
    device_.set_bytes(device_.stamp_memory(), 0, bytes);
    device_.synchronize();
    const double start = now_s();
    enqueue();
    device_.synchronize();
    const double host_s = now_s() - start;
    device_.download(stamps.data(), device_.stamp_memory(), bytes);
    BatchTime time = time_between(stamps.data(), stamps.data() + stamp_slots);
    time.host_s = host_s;
    return time;
  }

 protected:
  virtual void enqueue() = 0;

  void stamp(int set) const {
    launch_stamps(static_cast<Stamp*>(device_.stamp_memory()) + set * stamp_slots,
                  device_.info().units, device_.stream());
  }

  void launch_all() const {
    for (int repetition = 0; repetition < count_; ++repetition) launch_(repetition);
  }

  CudaDevice& device_;

 private:
  const Launch& launch_;
  int count_;
};

class DirectBatch : public StampedBatch {
 public:
  using StampedBatch::StampedBatch;

 private:
  // The waits keep work on other streams between the stamps.
  void enqueue() override {
    stamp(0);
    device_.synchronize();
    launch_all();
    device_.synchronize();
    stamp(1);
  }
};

class GraphBatch : public StampedBatch {
 public:
  GraphBatch(CudaDevice& device, const Launch& launch, int count)
      : StampedBatch(device, launch, count) {
    cudaGraphExec_t executable = nullptr;
    require_success(cudaGraphInstantiate(&executable, record().get()), "prepare a graph");
    executable_.reset(executable);
    require_success(cudaGraphUpload(executable, device.stream()), "prepare a graph");
  }

 private:
  using Graph = std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)>;

  Graph record() {
    require_success(cudaStreamBeginCapture(device_.stream(), cudaStreamCaptureModeThreadLocal),
                    "record a graph");
    std::exception_ptr failure;
    try {
      stamp(0);
      launch_all();
      stamp(1);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    cudaGraph_t recorded = nullptr;
    const cudaError_t status = cudaStreamEndCapture(device_.stream(), &recorded);
    Graph graph(recorded, cudaGraphDestroy);
    if (status != cudaSuccess) {
      cudaGetLastError();
      device_.synchronize();
      throw Unsupported(std::string("the launches cannot be recorded: ") +
                        cudaGetErrorString(status));
    }
    if (failure) std::rethrow_exception(failure);
    return graph;
  }

  void enqueue() override {
    require_success(cudaGraphLaunch(executable_.get(), device_.stream()), "launch a graph");
  }

  std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)> executable_{
      nullptr, cudaGraphExecDestroy};
};

}  // namespace

std::unique_ptr<Batch> make_batch(CudaDevice& device, const Launch& launch, int count,
                                  Batching batching) {
  if (batching == Batching::direct) return std::make_unique<DirectBatch>(device, launch, count);
  return std::make_unique<GraphBatch>(device, launch, count);
}

}  // namespace matdyno::cuda
