#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace matdyno::cpu {

/// One pinned thread on each of the given CPUs. The caller of `run` is member 0.
///
/// Between jobs the members spin for a moment, so that a series of small jobs pays no wake-up, and
/// then sleep, so that they cost a rival library nothing.
class Team {
 public:
  explicit Team(std::vector<int> cpus);
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  [[nodiscard]] int size() const { return static_cast<int>(cpus_.size()); }
  [[nodiscard]] const std::vector<int>& cpus() const { return cpus_; }

  /// Calls `job(member)` on every member and waits for all. Rethrows the first exception.
  /// Jobs do not nest.
  void run(const std::function<void(int member)>& job);

  /// Hands the indices below `count` to whichever member is free.
  void for_each(std::int64_t count, const std::function<void(std::int64_t index, int member)>& job);

  /// Inside a job: returns when every member has called it. It spins, so all go on together.
  void meet();

 private:
  void serve(int member);
  void attempt(const std::function<void()>& step);

  std::vector<int> cpus_;
  const std::function<void(int)>* job_ = nullptr;  ///< Null tells the members to end.
  std::atomic<unsigned> jobs_posted_ = 0;
  std::atomic<unsigned> busy_members_ = 0;
  std::atomic<std::uint64_t> arrivals_ = 0;
  std::mutex error_mutex_;
  std::exception_ptr error_;
  std::vector<std::jthread> threads_;
};

}  // namespace matdyno::cpu
