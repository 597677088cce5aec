#pragma once

#include "backends/cuda/instr/cuda_probe.hpp"
#include "backends/cuda/jit/module.hpp"
#include "backends/cuda/mem/model.hpp"
#include "backends/cuda/mem/source.hpp"
#include "device/device.hpp"

namespace matdyno::cuda::mem {

/// What all the probes of a device share. It outlives them.
struct Rig {
  Device& device;
  CUstream_st* stream;
  Scratch scratch;
  Words ring;  ///< What copies find in global memory.

  /// Of one SM.
  [[nodiscard]] std::int64_t shared_bytes() const {
    return device.info().properties.at("shared_memory_per_sm_bytes");
  }
};

/// A loaded kernel, and what its disassembly showed.
struct Loaded {
  Kernel kernel;
  Loop loop;
  ProbeCode code;
};

/// What the probes that time themselves have in common.
class TimedProbe : public Probe {
 public:
  [[nodiscard]] ProbeCode code() const final { return loaded_.code; }
  [[nodiscard]] int rounds_per_iteration() const final { return loaded_.loop.rounds; }

  std::vector<WarpSpan> spans() final {
    std::vector<WarpSpan> spans(warps_);
    rig_.device.download(spans.data(), memory_, spans.size() * sizeof(WarpSpan));
    return spans;
  }

 protected:
  /// The probe gets `bytes` of device memory at `data()`.
  TimedProbe(Rig& rig, Loaded loaded, int warps, std::size_t bytes)
      : rig_(rig),
        loaded_(std::move(loaded)),
        warps_(warps),
        memory_(rig.scratch.at_least(rig.device, span_room + bytes)) {}

  [[nodiscard]] std::byte* span_memory() const { return memory_; }
  [[nodiscard]] std::byte* data() const { return memory_ + span_room; }

  Rig& rig_;
  Loaded loaded_;

 private:
  static constexpr std::size_t span_room = 4096;

  int warps_;
  std::byte* memory_;
};

std::unique_ptr<Probe> make_instruction_probe(Rig& rig, Loaded loaded, const Row& row,
                                              AccessShape shape, std::uint64_t seed);

/// Links the lines of `memory` with the kernel `link` first.
std::unique_ptr<Probe> make_chase(Rig& rig, Loaded loaded, Kernel link, std::span<std::byte> memory,
                                  std::uint64_t seed);

/// Whether each SM reads all of the set, through its L1. Otherwise the set is divided among the SMs
/// and read past L1: together the L1s hold half as much as L2, and would hide it.
bool shares_whole_set(const DeviceInfo& device, const StreamJob& job);

std::unique_ptr<Stream> make_stream(Rig& rig, Loaded loaded, const StreamJob& job);

}  // namespace matdyno::cuda::mem
