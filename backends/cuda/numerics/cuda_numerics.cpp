#include "backends/cuda/numerics/cuda_numerics.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "backends/cuda/instr/describe.hpp"
#include "backends/cuda/jit/builder.hpp"
#include "backends/cuda/jit/module.hpp"
#include "backends/cuda/numerics/dot_kernel.hpp"
#include "backends/cuda/numerics/operands.hpp"

namespace matdyno::cuda {
namespace {

using numerics::Word;

class CudaUnit final : public numerics::Unit {
 public:
  CudaUnit(Device& device, CUstream_st* stream, const Row& row, const Build& build)
      : device_(device), stream_(stream), row_(row), module_(build.cubin) {}

  [[nodiscard]] numerics::Signature signature() const override { return signature_of(row_); }

  std::vector<Word> run(const numerics::Dots& dots) override {
    const PackedDots packed = pack(row_, dots);
    // A kernel that stores nothing leaves a value that no test expects.
    std::vector<Word> results(dots.size(), 0x5a5a5a5a);
    const DotArguments arguments{.a = upload(slots_[0], packed.a),
                                 .b = upload(slots_[1], packed.b),
                                 .c = upload(slots_[2], packed.c),
                                 .d = upload(slots_[3], results),
                                 .steps = static_cast<int>(dots.length) / row_.stored_k()};
    module_.kernel(dot_kernel_name)
        .launch({.blocks = static_cast<int>(dots.size()), .threads = row_.threads()}, stream_,
                arguments);
    device_.download(results.data(), arguments.d, results.size() * sizeof(Word));
    unpack_results(row_, results);
    return results;
  }

 private:
  struct Slot {
    Buffer buffer;
    std::size_t bytes = 0;
  };

  void* upload(Slot& slot, std::span<const Word> words) {
    if (slot.bytes < words.size_bytes())
      slot = {device_.allocate(words.size_bytes()), words.size_bytes()};
    device_.upload(slot.buffer.get(), words.data(), words.size_bytes());
    return slot.buffer.get();
  }

  Device& device_;
  CUstream_st* stream_;
  const Row& row_;
  Module module_;
  std::array<Slot, 4> slots_;
};

class CudaNumerics final : public NumericsBackend {
 public:
  CudaNumerics(Device& device, CUstream_st* stream, Target target)
      : device_(device), stream_(stream), target_(target) {}

  [[nodiscard]] std::string arch() const override { return "sm_" + std::to_string(target_.sm); }

  [[nodiscard]] std::vector<UnitRow> units() const override {
    std::vector<UnitRow> units;
    for (const Row& row : numerics_rows()) {
      UnitRow& unit = units.emplace_back(
          UnitRow{.instruction = describe(row, target_), .saturates = row.spells(".satfinite")});
      std::string& unsupported = unit.instruction.unsupported;
      if (unsupported.empty()) unsupported = why_opaque(row);
      if (unsupported.empty()) unit.signature = signature_of(row);
      // From Ampere on, m8n8k4 runs on the FMA units.
      unit.on_matrix_unit = !row.by_quad_pairs() || !row.emulated.has(target_);
    }
    return units;
  }

  void prepare(std::size_t index) override {
    if (builds_.contains(index)) return;
    builds_[index] = Builder::shared().start(dot_kernel_source(numerics_rows().at(index)), target_);
  }

  std::unique_ptr<numerics::Unit> open(std::size_t index) override {
    prepare(index);
    return std::make_unique<CudaUnit>(device_, stream_, numerics_rows()[index],
                                      builds_[index].get());
  }

 private:
  Device& device_;
  CUstream_st* stream_;
  Target target_;
  std::map<std::size_t, std::shared_future<Build>> builds_;
};

std::vector<Row> make_rows() {
  std::vector<Row> rows;
  for (const Family family : {Family::wgmma, Family::mma, Family::wmma, Family::tcgen05}) {
    for (const Row& row : catalogue()) {
      if (row.family != family) continue;
      rows.push_back(row);
      if (family == Family::wmma || row.sparse() || !row.spells(".s32.s8.s8")) continue;
      rows.emplace_back(row).name.insert(row.name.find(".s32"), ".satfinite");
    }
  }
  return rows;
}

}  // namespace

const std::vector<Row>& numerics_rows() {
  static const std::vector<Row> rows = make_rows();
  return rows;
}

std::unique_ptr<NumericsBackend> make_numerics_backend(Device& device, CUstream_st* stream,
                                                       Target target) {
  return std::make_unique<CudaNumerics>(device, stream, target);
}

}  // namespace matdyno::cuda
