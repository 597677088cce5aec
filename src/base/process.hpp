#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"

namespace matdyno {

/// How a process ended.
struct ExitStatus {
  int code = 0;  ///< Meaningful when `signal` is 0.
  int signal = 0;

  [[nodiscard]] bool succeeded() const { return code == 0 && signal == 0; }
  /// As in "exited with code 3" or "was ended by signal 11 (Segmentation fault)".
  [[nodiscard]] std::string describe() const;
};

/// A program started without a shell, in a process group of its own. It dies with this object,
/// and with the thread that started it, even if that is killed.
class ChildProcess {
 public:
  /// Descriptors of ours that become the child's 1, 2 and 3; -1 changes nothing.
  struct Streams {
    int output = -1;
    int errors = -1;
    int channel = -1;
  };
  static constexpr int channel_descriptor = 3;

  /// A program that cannot start exits with code 127.
  ChildProcess(const std::vector<std::string>& arguments, Streams streams);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { kill(); }

  [[nodiscard]] pid_t pid() const { return pid_; }

  /// Nothing if it is still running after `timeout_s`.
  std::optional<ExitStatus> wait(double timeout_s);

  /// Whether a signal has stopped it, now or at any time before.
  [[nodiscard]] bool was_suspended() const;

  /// Ends the whole group. A process stuck in a driver is abandoned after a few seconds.
  void kill();

 private:
  pid_t pid_ = -1;
  std::optional<ExitStatus> status_;
  bool killed_ = false;
};

/// A file in memory, for a child's output.
class CapturedOutput {
 public:
  CapturedOutput();

  [[nodiscard]] int descriptor() const { return file_.get(); }
  [[nodiscard]] std::string text() const;

 private:
  Descriptor file_;
};

struct ProgramResult {
  ExitStatus status;
  bool timed_out = false;
  std::string output;
  std::string errors;
};

/// Runs a program to its end, or kills it after `timeout_s`.
ProgramResult run_program(const std::vector<std::string>& arguments, double timeout_s);

}  // namespace matdyno
