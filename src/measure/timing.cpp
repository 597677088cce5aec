#include "measure/timing.hpp"

#include <algorithm>
#include <cmath>

#include "base/clock.hpp"
#include "measure/counting.hpp"
#include "measure/energy.hpp"
#include "measure/sampler.hpp"
#include "record/task.hpp"

namespace matdyno {
namespace {

// Starting a batch costs a few microseconds.
constexpr double burst_batch_s = 2e-3;
constexpr double sustained_batch_s = 50e-3;

// A GPU that rests twice as long as it works stays under its power limit.
constexpr double gpu_rest_ratio = 2;
constexpr double longest_rest_s = 1;

// What inspections may take of a steady load, whose mean power they lower.
constexpr double sustained_pause_share = 0.002;

constexpr std::size_t fewest_samples = 3;
constexpr std::size_t samples_before_stable = 15;
constexpr std::size_t most_unrequested_samples = 200;
constexpr double stable_uncertainty = 0.003;

double settling_s(double sustain_s) { return std::min(1.0, sustain_s / 2); }

bool has_enough(const std::vector<Sampler>& samplers, const TimingPolicy& policy,
                std::size_t rounds, double spent_s) {
  if (std::ranges::all_of(samplers, &Sampler::is_out)) return true;
  if (policy.repeat > 0) return rounds >= static_cast<std::size_t>(policy.repeat);
  // Each takes every place in the order as often, which tells when there are only a few rounds.
  if (rounds < fewest_samples || (samplers.size() == 2 && rounds % 2 != 0)) return false;
  if (rounds >= most_unrequested_samples || spent_s >= policy.budget_s * samplers.size())
    return true;
  return rounds >= samples_before_stable && std::ranges::all_of(samplers, [](const Sampler& each) {
           return each.is_out() || each.uncertainty() <= stable_uncertainty;
         });
}

std::vector<Timing> time_bursts(Device& device, const std::vector<Contender>& contenders,
                                const TimingPolicy& policy) {
  std::vector<Sampler> samplers;
  samplers.reserve(contenders.size());
  for (const auto& contender : contenders) {
    samplers.emplace_back(device, contender, policy.warmup, burst_batch_s);
  }
  const double rest_ratio = device.info().is_cpu() ? 0 : gpu_rest_ratio;
  const double start = now_s();
  for (std::size_t round = 0; !has_enough(samplers, policy, round, now_s() - start); ++round) {
    // The order turns, so that nobody always follows the same rival.
    for (std::size_t turn = 0; turn < samplers.size(); ++turn) {
      Sampler& sampler = samplers[(round + turn) % samplers.size()];
      if (sampler.is_out()) continue;
      const double busy_s = sampler.sample();
      sampler.inspect();
      sleep_s(std::min(busy_s * rest_ratio, longest_rest_s));
    }
  }
  std::vector<Timing> timings(samplers.size());
  std::ranges::transform(samplers, timings.begin(), &Sampler::timing);
  return timings;
}

Timing time_sustained(Device& device, const Contender& contender, const TimingPolicy& policy) {
  contender.take_turn();
  LoadEnergy energy(device, policy);
  Sampler sampler(device, contender, policy.warmup,
                  std::max(sustained_batch_s, policy.sustain_s / max_samples));
  if (sampler.is_out()) return {};
  // It takes two inspections to check a batch, since the first spoils the outputs for it.
  const auto run_checked = [&](const std::function<void()>& run) {
    const double before_s = sampler.inspect();
    run();
    return before_s + sampler.inspect();
  };
  const auto run_untimed = [&] { sampler.run_untimed(); };
  const auto sample = [&] {
    if (sampler.sample_count() >= max_samples) return run_untimed();
    sampler.sample();
  };
  energy.begin_load();
  const double settled = now_s() + settling_s(policy.sustain_s);
  run_untimed();
  double pause_s = run_checked(run_untimed);
  while (now_s() < settled) run_untimed();
  energy.begin_steady_state();
  const double start = now_s();
  double paused_s = 0;
  do {
    if (paused_s + pause_s > sustained_pause_share * (now_s() - start)) {
      sample();
    } else {
      pause_s = run_checked(sample);
      paused_s += pause_s;
    }
  } while (now_s() < start + policy.sustain_s && !sampler.is_out());
  const CaseRecord observed = energy.end_load();
  sampler.inspect();
  Timing timing = sampler.timing();
  timing.observed = observed;
  return timing;
}

/// Before the timing, so that the last launch is one that the profiler did not slow down.
std::vector<CaseRecord> count_each(Device& device, const std::vector<Contender>& contenders,
                                   const TimingPolicy& policy) {
  std::vector<CaseRecord> counts(contenders.size());
  for (std::size_t i = 0; policy.counters && i < contenders.size(); ++i) {
    contenders[i].take_turn();
    add_counts(counts[i], device, contenders[i].launch, *policy.counters);
  }
  return counts;
}

}  // namespace

double TimingPolicy::expected_s(double launch_s) const {
  // Some counters work by adding code to the kernel, over several passes.
  constexpr double counting_launches = 300;
  const double before = (warmup + 3 + (counters ? counting_launches : 0)) * launch_s;
  if (sustain_s > 0) return before + rest_s + settling_s(sustain_s) + sustain_s;
  const double sample_s = std::max(launch_s, burst_batch_s) * (1 + gpu_rest_ratio);
  if (repeat > 0) return before + repeat * sample_s;
  return before + std::max((fewest_samples + 1) * sample_s, std::min(budget_s, 30 * sample_s));
}

std::vector<Timing> time_contenders(Device& device, const std::vector<Contender>& contenders,
                                    const TimingPolicy& policy) {
  if (contenders.empty()) return {};
  const std::vector<CaseRecord> counts = count_each(device, contenders, policy);
  bool shared = device.is_shared();
  std::vector<Timing> timings;
  if (policy.sustain_s > 0) {
    for (const auto& contender : contenders)
      timings.push_back(time_sustained(device, contender, policy));
  } else {
    timings = time_bursts(device, contenders, policy);
  }
  shared |= device.is_shared();
  for (std::size_t i = 0; i < timings.size(); ++i) {
    timings[i].device_was_shared = shared;
    timings[i].observed.metrics.update(counts[i].metrics);
    timings[i].observed.details.update(counts[i].details);
  }
  return timings;
}

int rotation_for(const DeviceInfo& device, double bytes) {
  constexpr double most_sets = 1024;
  const auto cache = static_cast<double>(device.last_level_cache_bytes);
  // Caches do not evict strictly by age. A GPU kernel's eviction hints can keep a third of L2 from
  // one round to the next, which would flatter it by 6% at four times the size.
  const double wanted = device.is_cpu() ? 0 : std::min(32 * cache, device.memory_bytes / 32.0);
  const double sets = std::ceil(std::max(4 * cache, wanted) / bytes);
  return static_cast<int>(std::clamp(sets, 1.0, most_sets));
}

}  // namespace matdyno
