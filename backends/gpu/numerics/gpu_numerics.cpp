#include "backends/gpu/numerics/gpu_numerics.hpp"

#include <array>

namespace matdyno::gpu {
namespace {

using numerics::Word;

class GpuUnit final : public numerics::Unit {
 public:
  GpuUnit(Device& device, Kernel kernel, DotLayout layout)
      : device_(device), kernel_(std::move(kernel)), layout_(std::move(layout)) {}

  [[nodiscard]] numerics::Signature signature() const override { return layout_.signature; }

  std::vector<Word> run(const numerics::Dots& dots) override {
    const PackedDots packed = pack(layout_, dots);
    // A kernel that stores nothing leaves a value that no test expects.
    std::vector<Word> results(dots.size(), 0x5a5a5a5a);
    const DotArguments arguments{.a = upload(buffers_[0], packed.a),
                                 .b = upload(buffers_[1], packed.b),
                                 .c = upload(buffers_[2], packed.c),
                                 .d = upload(buffers_[3], results),
                                 .steps = static_cast<int>(dots.length) / layout_.signature.depth};
    kernel_.launch({.blocks = static_cast<int>(dots.size()), .threads = layout_.threads},
                   arguments);
    device_.download(results.data(), arguments.d, results.size() * sizeof(Word));
    unpack_results(layout_, results);
    return results;
  }

 private:
  void* upload(Scratch& buffer, std::span<const Word> words) {
    std::byte* memory = buffer.at_least(device_, words.size_bytes());
    device_.upload(memory, words.data(), words.size_bytes());
    return memory;
  }

  Device& device_;
  Kernel kernel_;
  DotLayout layout_;
  std::array<Scratch, 4> buffers_;
};

}  // namespace

void GpuNumerics::prepare(std::size_t index) {
  if (!builds_.contains(index)) builds_[index] = jit_.toolchain->start(source(index));
}

std::unique_ptr<numerics::Unit> GpuNumerics::open(std::size_t index) {
  prepare(index);
  const Module module = jit_.driver->load(builds_[index].get().binary);
  return std::make_unique<GpuUnit>(jit_.driver->device(), module(dot_kernel_name), layout(index));
}

}  // namespace matdyno::gpu
