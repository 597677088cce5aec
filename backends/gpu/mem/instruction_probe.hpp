#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "backends/gpu/mem/access_model.hpp"
#include "backends/gpu/mem/mem_arguments.cuh"
#include "backends/gpu/mem/rig.hpp"

namespace matdyno::gpu::mem {

/// One block that works on an image in shared memory.
class InstructionProbe : public TimedProbe {
 public:
  /// Each of a probe's arrays has a part of this size, which the largest of them fits.
  static constexpr std::size_t part_bytes = 2 << 20;

  void launch(std::int64_t iterations) final;

 protected:
  enum Part : std::uint8_t { ring, image, image_after, lane_values, registers, parts };

  InstructionProbe(Rig& rig, Loaded loaded, AccessShape shape);

  /// Throws `Unsupported` if a block cannot have so much shared memory.
  void reserve_image(std::size_t bytes);

  [[nodiscard]] std::byte* at(Part part) const { return data() + part * part_bytes; }
  [[nodiscard]] std::int64_t rounds() const {
    return std::int64_t{arguments_.iterations} * rounds_per_iteration();
  }

  void upload(Part part, const Words& words);

  /// Compares a part with `copies` copies of `wanted`.
  std::string compare(Part part, const char* name, const Words& wanted, int copies = 1);

  AccessShape shape_;
  InstructionArguments arguments_{};

 private:
  int shared_bytes_ = 0;
};

std::unique_ptr<Probe> make_access_probe(Rig& rig, Loaded loaded, AccessPattern pattern,
                                         AccessShape shape, std::uint64_t seed);

}  // namespace matdyno::gpu::mem
