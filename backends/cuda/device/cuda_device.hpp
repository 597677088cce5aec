#pragma once

#include <cuda_runtime_api.h>

#include <optional>

#include "backends/cuda/device/nvml.hpp"
#include "device/device.hpp"

namespace matdyno::cuda {

/// One GPU, current on the calling thread, and the stream that all its work goes to. Facets are
/// added in backends/cuda/worker/open.cpp.
class CudaDevice : public Device {
 public:
  explicit CudaDevice(int ordinal);
  ~CudaDevice() override;

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  /// As 90 for 9.0.
  [[nodiscard]] int capability() const;
  [[nodiscard]] const std::optional<Nvml>& nvml() const { return nvml_; }

  /// Room for two sets of stamps. Batches share it, as they run one at a time.
  [[nodiscard]] void* stamp_memory() const { return stamps_.get(); }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] std::int64_t free_bytes() const override;
  void upload(void* device, const void* host, std::size_t bytes) override;
  void download(void* host, const void* device, std::size_t bytes) override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void set_bytes(void* device, std::uint8_t value, std::size_t bytes) override;
  void fill(void* device, Type type, std::int64_t count, const Fill& fill) override;
  std::uint64_t checksum(const void* device, std::size_t bytes) override;
  void synchronize() override;
  std::unique_ptr<Batch> batch(const Launch& launch, int count, Batching batching) override;
  std::optional<std::vector<std::string>> throttle_reasons() override;
  bool is_shared() override;

 private:
  Buffer allocate_unchecked(std::size_t bytes) final;

  int ordinal_;
  DeviceInfo info_;
  std::optional<Nvml> nvml_;
  cudaStream_t stream_ = nullptr;
  Buffer stamps_;
  Buffer checksum_;
};

}  // namespace matdyno::cuda
