#include "base/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

#include "base/clock.hpp"

namespace matdyno {
namespace {

constexpr double reaping_limit_s = 5;
constexpr int cannot_start = 127;

[[noreturn]] void become(char* const* arguments, ChildProcess::Streams streams, pid_t parent) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(cannot_start);

  // Copies go out of the way first, in case one stream sits on another's number.
  std::array sources{open("/dev/null", O_RDONLY | O_CLOEXEC), streams.output, streams.errors,
                     streams.channel};
  for (int& source : sources) source = fcntl(source, F_DUPFD_CLOEXEC, sources.size());
  for (int target = 0; const int source : sources) dup2(source, target++);
  execvp(arguments[0], arguments);
  _exit(cannot_start);
}

}  // namespace

std::string ExitStatus::describe() const {
  return signal != 0 ? fmt::format("was ended by signal {} ({})", signal, strsignal(signal))
                     : fmt::format("exited with code {}", code);
}

ChildProcess::ChildProcess(const std::vector<std::string>& arguments, Streams streams) {
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(),
                         [](const std::string& text) { return const_cast<char*>(text.c_str()); });
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (pid_ == 0) become(pointers.data(), streams, parent);
  setpgid(pid_, pid_);
}

std::optional<ExitStatus> ChildProcess::wait(double timeout_s) {
  const double deadline = now_s() + timeout_s;
  for (double pause = 1e-4; !status_; pause = std::min(pause * 1.5, 0.01)) {
    // The process stays unreaped until `kill`, so that its group's number cannot be reused.
    siginfo_t info{};
    if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0) {
      status_ = info.si_code == CLD_EXITED ? ExitStatus{.code = info.si_status}
                                           : ExitStatus{.signal = info.si_status};
    } else if (now_s() >= deadline) {
      break;
    } else {
      sleep_s(pause);
    }
  }
  return status_;
}

bool ChildProcess::was_suspended() const {
  siginfo_t info{};
  return waitid(P_PID, pid_, &info, WSTOPPED | WCONTINUED | WNOHANG | WNOWAIT) == 0 &&
         info.si_pid != 0;
}

void ChildProcess::kill() {
  if (std::exchange(killed_, true)) return;
  ::kill(-pid_, SIGKILL);
  ::kill(pid_, SIGKILL);
  if (wait(reaping_limit_s)) waitpid(pid_, nullptr, 0);
}

CapturedOutput::CapturedOutput() : file_(memfd_create("output", MFD_CLOEXEC)) {}

std::string CapturedOutput::text() const {
  std::string text;
  lseek(file_.get(), 0, SEEK_SET);
  while (file_.read_some(text, 0) == Descriptor::Read::data) {
  }
  return text;
}

ProgramResult run_program(const std::vector<std::string>& arguments, double timeout_s) {
  const CapturedOutput output;
  const CapturedOutput errors;
  ChildProcess child(arguments, {.output = output.descriptor(), .errors = errors.descriptor()});
  const auto status = child.wait(timeout_s);
  child.kill();
  return {.status = status.value_or(ExitStatus{.signal = SIGKILL}),
          .timed_out = !status,
          .output = output.text(),
          .errors = errors.text()};
}

}  // namespace matdyno
