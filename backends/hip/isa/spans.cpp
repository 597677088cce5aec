#include "backends/hip/isa/spans.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace matdyno::hip {
namespace {

double nanoseconds(const WarpSpan& span) { return span.end_ns - span.begin_ns; }

// RDNA 3's counter has 20 bits, and is read at each iteration. A wavefront that others keep waiting
// can miss whole turns of it, but one of a unit's always goes first, and shows the clock.
void restore_lost_turns(std::span<WarpSpan> spans) {
  constexpr std::int64_t turn = 1 << 20;
  constexpr double shortest_telling_ns = 50'000;
  std::map<int, double> cycles_per_ns;  // By unit.
  for (const WarpSpan& span : spans) {
    if (nanoseconds(span) < shortest_telling_ns) continue;
    double& clock = cycles_per_ns[span.unit];
    clock = std::max(clock, span.end_cycle / nanoseconds(span));
  }
  for (WarpSpan& span : spans) {
    const double lost = (nanoseconds(span) * cycles_per_ns[span.unit]) - span.end_cycle;
    // A clock that drifts during a long run is no lost turn.
    constexpr double drift = 0.02;
    if (lost > drift * span.end_cycle) span.end_cycle += std::llround(lost / turn) * turn;
  }
}

// Each SIMD of RDNA has a counter of its own. A block's wavefronts leave a barrier together, and
// the wall clock places the blocks of a unit.
void align_blocks(std::span<WarpSpan> spans) {
  std::map<int, const WarpSpan*> first_of_block;
  std::map<int, std::int64_t> unit_begin_ns;
  for (const WarpSpan& span : spans) {
    if (!first_of_block.try_emplace(span.block, &span).second) continue;
    std::int64_t& begin = unit_begin_ns.try_emplace(span.unit, span.begin_ns).first->second;
    begin = std::min(begin, span.begin_ns);
  }
  std::map<int, std::int64_t> begin_cycles;
  for (const auto& [block, first] : first_of_block) {
    const double clock = first->end_cycle / std::max(nanoseconds(*first), 1.0);
    begin_cycles[block] = std::llround((first->begin_ns - unit_begin_ns[first->unit]) * clock);
  }
  for (WarpSpan& span : spans) {
    span.begin_cycle = begin_cycles[span.block];
    span.end_cycle += span.begin_cycle;
  }
}

}  // namespace

void settle_spans(std::span<WarpSpan> spans, const Target& target, double wall_clock_hz) {
  const std::int64_t origin = std::ranges::min(spans, {}, &WarpSpan::begin_ns).begin_ns;
  for (WarpSpan& span : spans) {
    for (std::int64_t* time : {&span.begin_ns, &span.end_ns})
      *time = std::llround(static_cast<double>(*time - origin) * 1e9 / wall_clock_hz);
  }
  if (target.generation == Generation::rdna3) restore_lost_turns(spans);
  if (target.is_rdna()) align_blocks(spans);
}

}  // namespace matdyno::hip
