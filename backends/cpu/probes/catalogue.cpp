#include "backends/cpu/probes/catalogue.hpp"

namespace matdyno::cpu {

#define INSTRUCTION(mnemonic, form, ...) \
  extern "C" const LoopTable matdyno_loops_##mnemonic##_##form;
#include "data/cpu_instructions.def"
#undef INSTRUCTION

std::size_t Row::depth() const {
  const std::size_t per_word = sum.bytes / a.bytes;
  switch (arrangement) {
    case Arrangement::dots:
      return per_word;
    case Arrangement::two_by_two:
      return 2 * per_word;
    case Arrangement::tiles:
      return 16 * per_word;
    default:
      return 1;
  }
}

std::span<const Row> catalogue_rows() {
#define INSTRUCTION(mnemonic, form, sources, feature, a, b, sum, arrangement) \
  Row{#mnemonic,   #form,         Feature::feature,         elements::a,      \
      elements::b, elements::sum, Arrangement::arrangement, &matdyno_loops_##mnemonic##_##form},
  static constexpr std::array rows{
#include "data/cpu_instructions.def"  // NOLINT(readability-duplicate-include)
  };
#undef INSTRUCTION
  return rows;
}

}  // namespace matdyno::cpu
