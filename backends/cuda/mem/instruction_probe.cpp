#include <cuda.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "backends/cuda/mem/mem_arguments.cuh"
#include "backends/cuda/mem/rig.hpp"
#include "core/shared_library.hpp"
#include "core/text.hpp"

namespace matdyno::cuda::mem {
namespace {

constexpr std::uint8_t poison = 0xff;
constexpr std::size_t barrier_bytes = 8;
// Each of a probe's arrays has a part of this size, which the largest of them fits.
constexpr std::size_t part_bytes = CopyModel::ring_bytes;
enum Part : std::uint8_t { ring, image, image_after, lane_values, registers, parts };

class InstructionProbe : public TimedProbe {
 public:
  void launch(std::int64_t iterations) final {
    arguments_.iterations = iterations;
    loaded_.kernel.launch({1, shape_.warps * lanes, shared_bytes_}, rig_.stream, arguments_);
  }

 protected:
  InstructionProbe(Rig& rig, Loaded loaded, AccessShape shape)
      : TimedProbe(rig, std::move(loaded), shape.warps, parts * part_bytes), shape_(shape) {
    if (shape.warps * lanes > loaded_.kernel.max_threads()) {
      throw Unsupported(fmt::format("at {} registers a thread, a block holds at most {} warps",
                                    loaded_.code.registers, loaded_.kernel.max_threads() / lanes));
    }
    arguments_.image = at(image);
    arguments_.image_after = at(image_after);
    arguments_.lanes = reinterpret_cast<unsigned*>(at(lane_values));
    arguments_.registers = reinterpret_cast<unsigned*>(at(registers));
    arguments_.ring = reinterpret_cast<char*>(at(ring));
    arguments_.spans = span_memory();
    rig.device.set_bytes(at(image_after), poison, (parts - image_after) * part_bytes);
  }

  void reserve_image(std::size_t bytes) {
    const std::int64_t most = rig_.device.info().properties.at("shared_memory_per_block_bytes");
    arguments_.image_bytes = bytes;
    shared_bytes_ = image_origin + bytes + shape_.warps * barrier_bytes;
    if (shared_bytes_ > most) {
      throw Unsupported(fmt::format(
          "the copies in flight do not fit in a block's {} of shared memory", format_bytes(most)));
    }
    loaded_.kernel.allow_shared_bytes(shared_bytes_);
  }

  [[nodiscard]] std::byte* at(Part part) const { return data() + part * part_bytes; }
  [[nodiscard]] std::int64_t rounds() const {
    return std::int64_t{arguments_.iterations} * rounds_per_iteration();
  }

  void upload(Part part, const Words& words) {
    rig_.device.upload(at(part), words.data(), words.size() * sizeof words[0]);
  }

  /// Compares a part with `copies` copies of `wanted`.
  std::string compare(Part part, const char* name, const Words& wanted, int copies = 1) {
    Words found(wanted.size() * copies);
    rig_.device.download(found.data(), at(part), found.size() * sizeof found[0]);
    for (auto copy = found.begin(); copy != found.end(); copy += std::ssize(wanted)) {
      const auto [want, got] = std::mismatch(wanted.begin(), wanted.end(), copy);
      if (want != wanted.end()) {
        return fmt::format("word {} of {} is {:#x}, not {:#x}", got - found.begin(), name, *got,
                           *want);
      }
    }
    return "";
  }

  AccessShape shape_;
  InstructionArguments arguments_{};

 private:
  int shared_bytes_ = 0;
};

class AccessProbe final : public InstructionProbe {
 public:
  AccessProbe(Rig& rig, Loaded loaded, const Row& row, AccessShape shape, std::uint64_t seed)
      : InstructionProbe(rig, std::move(loaded), shape), row_(row), model_(row, shape, seed) {
    reserve_image(model_.image().size() * sizeof(std::uint32_t));
    upload(image, model_.image());
    upload(lane_values, model_.lane_values());
    arguments_.stride = model_.stride();
  }

  std::string verify() override {
    if (row_.is_store())
      return compare(image_after, "shared memory", model_.image_after(arguments_.iterations));
    return compare(registers, "the registers", model_.registers_after(rounds()), shape_.warps);
  }

 private:
  const Row& row_;
  AccessModel model_;
};

CUtensorMap describe_ring(void* ring_memory, const Row& row) {
  static const SharedLibrary driver({"libcuda.so.1"});
  const std::array<cuuint64_t, 2> extent{tensor_pitch, CopyModel::ring_bytes / tensor_pitch};
  const std::array<cuuint32_t, 2> box{box_line_bytes, row.bytes / box_line_bytes};
  const std::array<cuuint32_t, 2> steps{1, 1};
  CUtensorMap map{};
  if (MATDYNO_SYMBOL(driver, cuTensorMapEncodeTiled)(
          &map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 2, ring_memory, extent.data(), extent.data(),
          box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
          CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS) {
    throw DeviceError("the driver refused the probe's tensor map");
  }
  return map;
}

class CopyProbe final : public InstructionProbe {
 public:
  CopyProbe(Rig& rig, Loaded loaded, const Row& row, AccessShape shape, std::uint64_t seed)
      : InstructionProbe(rig, std::move(loaded), shape), row_(row), model_(row, shape) {
    reserve_image(model_.image_bytes());
    if (rig.ring.empty()) rig.ring = random_words(CopyModel::ring_bytes, seed + 1);
    image_ = random_words(model_.image_bytes(), seed);
    upload(image, image_);
    upload(ring, rig.ring);
    arguments_.ring_mask = model_.rounds_per_lap() - 1;
    if (row.is_tensor()) {
      const CUtensorMap map = describe_ring(at(ring), row);
      std::memcpy(arguments_.tensor_map, &map, sizeof map);
    }
  }

  std::string verify() override {
    if (!row_.is_store()) {
      Words wanted = image_;
      model_.apply(rounds(), wanted, rig_.ring);
      return compare(image_after, "shared memory", wanted);
    }
    // Earlier runs wrote the same pieces, and would cover for this one.
    upload(ring, rig_.ring);
    launch(arguments_.iterations);
    Words wanted = rig_.ring;
    model_.apply(rounds(), image_, wanted);
    return compare(ring, "global memory", wanted);
  }

 private:
  const Row& row_;
  CopyModel model_;
  Words image_;
};

}  // namespace

std::unique_ptr<Probe> make_instruction_probe(Rig& rig, Loaded loaded, const Row& row,
                                              AccessShape shape, std::uint64_t seed) {
  if (row.is_copy()) return std::make_unique<CopyProbe>(rig, std::move(loaded), row, shape, seed);
  return std::make_unique<AccessProbe>(rig, std::move(loaded), row, shape, seed);
}

}  // namespace matdyno::cuda::mem
