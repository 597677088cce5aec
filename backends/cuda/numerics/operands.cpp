#include "backends/cuda/numerics/operands.hpp"

#include <algorithm>

#include "backends/cuda/instr/layout.hpp"
#include "backends/cuda/numerics/dot_kernel.hpp"
#include "numerics/lab/packing.hpp"
#include "numerics/parallel.hpp"

namespace matdyno::cuda {
namespace {

int lowest(const Element& type) { return type.is_signed ? -(1 << (type.bits - 1)) : 0; }
int highest(const Element& type) { return lowest(type) + (1 << type.bits) - 1; }

/// Puts element i at `places[i]`.
void put(std::span<const numerics::Word> elements, const std::vector<int>& places,
         const numerics::Encoder encoder, const unsigned bits, std::uint32_t* words) {
  const std::uint32_t mask = ~0U >> (32 - bits);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const unsigned bit = places[i] * bits;
    words[bit / 32] |= (encoder(elements[i]) & mask) << (bit % 32);
  }
}

}  // namespace

std::string why_opaque(const Row& row) {
  if (row.family == Family::tcgen05) return "results in tensor memory are not read";
  if (row.block_scaled()) return "no model has block scales";
  if (row.spells(".xor")) return "it counts bits that differ, which is no dot product";
  if (row.a.is_integer()) return "";
  if (row.a.bits == 64) return "captures and models hold nothing wider than fp32";
  return row.a.bits < 8 || row.b.bits < 8 ? "no model takes 4- or 6-bit floats" : "";
}

numerics::Signature signature_of(const Row& row) {
  numerics::Signature signature{.input = row.a.is_integer() ? Type::int8 : parse_type(row.a.name),
                                .accumulator = parse_type(row.accumulator.name),
                                .depth = row.stored_k(),
                                .mixed_fp8 = !row.a.is_integer() && row.a.name != row.b.name};
  if (row.a.is_integer()) {
    signature.lowest = std::max(lowest(row.a), lowest(row.b));
    signature.highest = std::min(highest(row.a), highest(row.b));
  }
  return signature;
}

PackedDots pack(const Row& row, const numerics::Dots& dots) {
  const numerics::Signature signature = signature_of(row);
  const std::size_t steps = dots.a.size() / signature.depth;
  const std::size_t a_pitch = a_words(row);
  const std::size_t b_pitch = b_words(row);
  const int bits = row.input_bits();
  const std::size_t depth = signature.depth;
  std::vector<int> a_places(depth);
  std::vector<int> b_places(depth);
  for (int i = 0; i < signature.depth; ++i) {
    a_places[i] = i;
    b_places[i] = dense_column(row, i);
  }

  const numerics::Encoder of_a(signature.input);
  const numerics::Encoder of_b(signature.input_b());
  PackedDots packed{.a = std::vector<std::uint32_t>(steps * a_pitch),
                    .b = std::vector<std::uint32_t>(steps * b_pitch),
                    .c = dots.c};
  numerics::for_each_row(steps, depth, [&](std::size_t step) {
    put(std::span(dots.a).subspan(step * depth, depth), a_places, of_a, bits,
        &packed.a[step * a_pitch]);
    put(std::span(dots.b).subspan(step * depth, depth), b_places, of_b, bits,
        &packed.b[step * b_pitch]);
  });
  if (signature.accumulator == Type::fp16) {
    const numerics::Encoder half(Type::fp16);
    for (std::uint32_t& c : packed.c) c = half(c) * 0x10001U;
  }
  return packed;
}

void unpack_results(const Row& row, std::span<numerics::Word> results) {
  if (row.accumulator.bits != 16) return;
  // Each half of the register takes its turn, once every thread and register has had one.
  const std::size_t turn = static_cast<std::size_t>(row.c_registers) * row.threads();
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = numerics::word_of_half((results[i] >> (i / turn % 2 * 16)) & 0xffffU);
  }
}

}  // namespace matdyno::cuda
