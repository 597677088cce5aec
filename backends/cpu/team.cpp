#include "backends/cpu/team.hpp"

#include <chrono>
#include <optional>
#include <utility>

#include "backends/cpu/affinity.hpp"

namespace matdyno::cpu {
namespace {

constexpr std::chrono::microseconds spin_time{200};

void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

template <class Done>
void spin_then_sleep(const std::atomic<unsigned>& word, Done done) {
  const auto give_up = std::chrono::steady_clock::now() + spin_time;
  for (unsigned seen = word; !done(seen); seen = word) {
    if (std::chrono::steady_clock::now() < give_up) {
      relax();
    } else {
      word.wait(seen);
    }
  }
}

}  // namespace

Team::Team(std::vector<int> cpus) : cpus_(std::move(cpus)) {
  for (int member = 1; member < size(); ++member) {
    threads_.emplace_back([this, member] { serve(member); });
  }
}

Team::~Team() {
  job_ = nullptr;
  ++jobs_posted_;
  jobs_posted_.notify_all();
}

void Team::attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (...) {
    const std::scoped_lock lock(error_mutex_);
    if (!error_) error_ = std::current_exception();
  }
}

void Team::serve(int member) {
  std::optional<AffinityScope> pin;
  attempt([&] { pin.emplace(cpus_[static_cast<std::size_t>(member)]); });
  for (unsigned served = 0;; ++served) {
    spin_then_sleep(jobs_posted_, [&](unsigned posted) { return posted != served; });
    if (job_ == nullptr) return;
    attempt([&] { (*job_)(member); });
    if (--busy_members_ == 0) busy_members_.notify_one();
  }
}

void Team::run(const std::function<void(int)>& job) {
  std::optional<AffinityScope> pin;
  if (!is_pinned()) pin.emplace(cpus_.front());
  job_ = &job;
  busy_members_ = static_cast<unsigned>(threads_.size());
  ++jobs_posted_;
  jobs_posted_.notify_all();
  attempt([&] { job(0); });
  spin_then_sleep(busy_members_, [](unsigned busy) { return busy == 0; });
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void Team::meet() {
  const std::uint64_t everyone = (arrivals_++ / cpus_.size() + 1) * cpus_.size();
  while (arrivals_ < everyone) relax();
}

void Team::for_each(std::int64_t count, const std::function<void(std::int64_t, int)>& job) {
  std::atomic<std::int64_t> next = 0;
  run([&](int member) {
    for (std::int64_t index = next++; index < count; index = next++) job(index, member);
  });
}

}  // namespace matdyno::cpu
