#pragma once

#include <cstddef>
#include <mutex>
#include <string>

namespace matdyno {

/// Progress and warnings on standard error: a bar with the time left on a terminal, and at most a
/// line a second otherwise. Work that ends within a second shows no progress. Thread-safe.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void expect(std::size_t cases, double expected_s);
  void complete(double expected_s);

  /// Names what is being done now.
  void announce(const std::string& activity);

  /// Keeps the display alive during a long wait.
  void tick();

  void warn(const std::string& message);

 private:
  void draw();
  void erase_bar();
  [[nodiscard]] std::string bar() const;

  std::mutex mutex_;
  bool is_terminal_;
  double started_s_;
  double drawn_s_ = 0;
  double completed_at_s_;
  bool bar_is_shown_ = false;
  std::string activity_;
  std::string printed_activity_;
  std::size_t cases_ = 0, cases_done_ = 0;
  double work_s_ = 0, work_done_s_ = 0;
};

}  // namespace matdyno
