#include "backends/cuda/device/cuda_device.hpp"

#include <fmt/format.h>

#include "backends/cuda/device/batch.hpp"
#include "backends/cuda/device/describe.hpp"
#include "backends/cuda/device/kernels.hpp"
#include "backends/cuda/gemm/status.hpp"

namespace matdyno::cuda {

CudaDevice::CudaDevice(int ordinal)
    : ordinal_(ordinal), info_(describe(ordinal)), nvml_(Nvml::open(info_.uuid)) {
  require_success(cudaSetDevice(ordinal), "open the device");
  require_success(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "create a stream");
  stamps_ = allocate_unchecked(2 * stamp_slots * sizeof(Stamp));
  checksum_ = allocate_unchecked(sizeof(std::uint64_t));
}

CudaDevice::~CudaDevice() {
  release_facets();
  cudaStreamDestroy(stream_);
}

int CudaDevice::capability() const {
  return std::stoi(info_.arch.substr(info_.arch.find('_') + 1));
}

std::int64_t CudaDevice::free_bytes() const {
  std::size_t free = 0;
  std::size_t total = 0;
  require_success(cudaMemGetInfo(&free, &total), "read the free memory");
  return static_cast<std::int64_t>(free);
}

Buffer CudaDevice::allocate_unchecked(std::size_t bytes) {
  void* memory = nullptr;
  if (const cudaError_t status = cudaMalloc(&memory, bytes); status != cudaSuccess) {
    require_success(
        status,
        fmt::format("allocate {} bytes, with {} free", bytes, CudaDevice::free_bytes()).c_str());
  }
  return {static_cast<std::byte*>(memory), [](std::byte* pointer) { cudaFree(pointer); }};
}

void CudaDevice::upload(void* device, const void* host, std::size_t bytes) {
  download(device, host, bytes);
}

void CudaDevice::download(void* host, const void* device, std::size_t bytes) {
  copy(host, device, bytes);
  require_success(cudaStreamSynchronize(stream_), "finish the device's work");
}

void CudaDevice::copy(void* to, const void* from, std::size_t bytes) {
  require_success(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copy memory");
}

void CudaDevice::set_bytes(void* device, std::uint8_t value, std::size_t bytes) {
  require_success(cudaMemsetAsync(device, value, bytes, stream_), "set memory");
}

void CudaDevice::fill(void* device, Type type, std::int64_t count, const Fill& fill) {
  launch_fill(device, type, count, fill, info_.units, stream_);
}

std::uint64_t CudaDevice::checksum(const void* device, std::size_t bytes) {
  std::uint64_t sum = 0;
  set_bytes(checksum_.get(), 0, sizeof sum);
  launch_checksum(device, static_cast<std::int64_t>(bytes / sizeof sum), checksum_.get(),
                  info_.units, stream_);
  download(&sum, checksum_.get(), sizeof sum);
  return sum;
}

void CudaDevice::synchronize() {
  require_success(cudaDeviceSynchronize(), "finish the device's work");
}

std::unique_ptr<Batch> CudaDevice::batch(const Launch& launch, int count, Batching batching) {
  return make_batch(*this, launch, count, batching);
}

std::optional<std::vector<std::string>> CudaDevice::throttle_reasons() {
  return nvml_ ? nvml_->throttle_reasons() : std::nullopt;
}

// Counted rather than named, because a container sees other numbers for its processes.
bool CudaDevice::is_shared() { return nvml_ && nvml_->compute_processes() > 1; }

}  // namespace matdyno::cuda
