#pragma once

#include <map>
#include <memory>

#include "backends/cuda/instr/probe_data.hpp"
#include "backends/cuda/instr/probe_source.hpp"
#include "backends/cuda/jit/module.hpp"
#include "device/device.hpp"
#include "device/instruction_facet.hpp"

namespace matdyno::cuda {

/// `ProbeData`, with its copy on the device.
struct Operands {
  Operands(Device& device, ProbeData data);

  /// `host.check`, which is the slowest part of a sweep. Other numbers of warps give the same bytes
  /// again, so it remembers those that passed.
  std::string check(std::span<const std::uint8_t> results, std::int64_t rounds);

  ProbeData host;
  std::map<std::int64_t, Bytes> passed;  ///< By the number of rounds.
  Buffer inputs;
  Buffer start;
};

/// Device memory that only grows: a sweep has thousands of probes, and allocating is slow.
class Scratch {
 public:
  std::byte* at_least(Device& device, std::size_t bytes);

 private:
  Buffer buffer_;
  std::size_t bytes_ = 0;
};

/// What the probes of one row have in common. It outlives them.
struct Rig {
  Device& device;
  CUstream_st* stream;
  Module module;
  Operands random;
  Operands integers;
};

std::unique_ptr<Probe> make_probe(Rig& rig, Scratch& scratch, const ProbeSpec& spec,
                                  ProbeShape shape, ProbeCode code);

}  // namespace matdyno::cuda
