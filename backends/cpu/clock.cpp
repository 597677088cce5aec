#include "backends/cpu/clock.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>

#include "core/clock.hpp"

namespace matdyno::cpu {
namespace {

#ifdef __x86_64__
#define MATDYNO_ADD "add %1, %0"
#define MATDYNO_MULTIPLY "imul %1, %0"
#else
#define MATDYNO_ADD "add %0, %0, %1"
#define MATDYNO_MULTIPLY "mul %0, %0, %1"
#endif

constexpr int links_per_trip = 64;
constexpr int trips = 80;
constexpr int few_trips = 4;
/// In a register, because recent cores add constants while renaming, several in a cycle.
constexpr std::uint64_t operand = 0x9e3779b97f4a7c15;
/// What the timer's resolution and the ends of the chain can add to a reading.
constexpr double least_uncertainty = 0.01;

enum class Link : std::uint8_t { add, multiply };

template <Link link>
[[gnu::noinline]] double time_chain(int trip_count) {
  std::uint64_t value = operand;
  const double start = now_s();
  for (int trip = 0; trip < trip_count; ++trip) {
    if constexpr (link == Link::add) {
      asm volatile(".rept %c2\n" MATDYNO_ADD "\n.endr"
                   : "+&r"(value)
                   : "r"(operand), "i"(links_per_trip)
                   : "cc", "memory");
    } else {
      asm volatile(".rept %c2\n" MATDYNO_MULTIPLY "\n.endr"
                   : "+&r"(value)
                   : "r"(operand), "i"(links_per_trip)
                   : "cc", "memory");
    }
  }
  return now_s() - start;
}

struct Calibration {
  double timer_s = 0;
  double cycles_per_multiply = 0;
};

/// An addition takes one cycle on every core, but a busy sibling thread delays a chain of them
/// much more than a chain of multiplications. So additions serve only to learn the latter's
/// latency.
Calibration calibrate() {
  double adds = std::numeric_limits<double>::max();
  double multiplies = adds;
  double few_multiplies = adds;
  for (int attempt = 0; attempt < 32; ++attempt) {
    adds = std::min(adds, time_chain<Link::add>(trips));
    multiplies = std::min(multiplies, time_chain<Link::multiply>(trips));
    few_multiplies = std::min(few_multiplies, time_chain<Link::multiply>(few_trips));
  }
  // The timer overlaps the ends of a chain, so its cost is found from two lengths and not alone.
  const double trip_s = (multiplies - few_multiplies) / (trips - few_trips);
  const double timer_s = few_multiplies - few_trips * trip_s;
  // Delayed additions lower the ratio, so it is rounded up more readily than down.
  const double ratio = trips * trip_s / (adds - timer_s);
  return {.timer_s = timer_s, .cycles_per_multiply = std::max(1.0, std::ceil(ratio - 0.25))};
}

}  // namespace

double read_clock_hz() {
  // Per thread, as the kinds of core in one chip can differ in latency.
  thread_local const Calibration calibration = calibrate();
  const double seconds = time_chain<Link::multiply>(trips) - calibration.timer_s;
  return calibration.cycles_per_multiply * links_per_trip * trips / seconds;
}

Clock infer_clock(std::vector<double> readings_hz) {
  std::ranges::sort(readings_hz);
  // An interrupt can only lower a reading, and lowers it by more than any change of clock does.
  const double upper_quartile = readings_hz[readings_hz.size() * 3 / 4];
  std::erase_if(readings_hz, [&](double hz) { return hz < 0.8 * upper_quartile; });
  const double mean =
      std::reduce(readings_hz.begin(), readings_hz.end()) / static_cast<double>(readings_hz.size());
  const double high = readings_hz[readings_hz.size() * 9 / 10];
  return {.hz = mean, .uncertainty = least_uncertainty + std::max(0.0, high / mean - 1)};
}

}  // namespace matdyno::cpu
