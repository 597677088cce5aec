#include "backends/cpu/chip.hpp"

namespace matdyno::cpu {
namespace {

const std::vector<Chip>& chips() {
#define CHIP(name, vendor, family, width, fp64, fp32, fp16, bf16, int8, matrix_fp16, matrix_bf16, \
             matrix_int8, source, ...)                                                            \
  {name,                                                                                          \
   vendor,                                                                                        \
   family,                                                                                        \
   {__VA_ARGS__},                                                                                 \
   width,                                                                                         \
   {{false, "fp64", fp64},                                                                        \
    {false, "fp32", fp32},                                                                        \
    {false, "fp16", fp16},                                                                        \
    {false, "bf16", bf16},                                                                        \
    {false, "int8", int8},                                                                        \
    {true, "fp16", matrix_fp16},                                                                  \
    {true, "bf16", matrix_bf16},                                                                  \
    {true, "int8", matrix_int8}},                                                                 \
   source},
  static const std::vector<Chip> table{
#include "data/cpu_limits.def"
  };
#undef CHIP
  return table;
}

}  // namespace

double Chip::fma_per_cycle(bool matrix, std::string_view type) const {
  for (const Rate& rate : rates) {
    if (rate.matrix == matrix && rate.type == type) return rate.fma_per_cycle;
  }
  return 0;
}

const Chip* find_chip(const CoreIdentity& core) {
  // Small cores report the model number of the large ones beside them.
  if (core.efficiency) return nullptr;
  for (const Chip& chip : chips()) {
    if (chip.vendor != core.vendor || chip.family != core.family) continue;
    for (const auto [first, last] : chip.models) {
      if (first <= core.model && core.model <= last) return &chip;
    }
  }
  return nullptr;
}

}  // namespace matdyno::cpu
