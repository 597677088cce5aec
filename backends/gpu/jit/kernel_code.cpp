#include "backends/gpu/jit/kernel_code.hpp"

#include <algorithm>

namespace matdyno::gpu {
namespace {

std::span<const Operation> longest_loop(const Disassembly& code, std::size_t first,
                                        std::size_t end) {
  const std::span all(code.operations);
  std::span<const Operation> longest;
  for (std::size_t at = first; at < end; ++at) {
    const auto label = code.labels.find(all[at].destination);
    if (!all[at].branches || label == code.labels.end()) continue;
    // A branch to itself is the trap that ends an NVIDIA kernel.
    if (label->second >= at || at + 1 - label->second <= longest.size()) continue;
    const auto body = all.subspan(label->second, at + 1 - label->second);
    // Rare paths stand after the kernel's end and branch back into it; they are not loops.
    if (std::ranges::none_of(body, &Operation::ends_kernel)) longest = body;
  }
  return longest;
}

}  // namespace

// The compiler may unroll a loop that only stores results until it is the longest.
std::span<const Operation> Disassembly::timed_loop() const {
  std::vector<std::size_t> readings;
  for (std::size_t at = 0; at < operations.size(); ++at) {
    if (operations[at].reads_clock) readings.push_back(at);
  }
  if (!readings.empty()) {
    const auto between = longest_loop(*this, readings.front(), readings.back());
    if (!between.empty()) return between;
  }
  return longest_loop(*this, 0, operations.size());
}

}  // namespace matdyno::gpu
