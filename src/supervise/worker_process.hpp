#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "record/channel.hpp"

namespace matdyno {

/// A worker died, or did not answer by its deadline.
struct WorkerLost : std::runtime_error {
  WorkerLost(const std::string& what, bool hung, ExitStatus end = {})
      : std::runtime_error(what), timed_out(hung), status(end) {}
  bool timed_out;
  ExitStatus status;
};

/// A scheduler or a user stopped the work, so no case is to blame.
struct Preempted : WorkerLost {
  explicit Preempted(const std::string& what) : WorkerLost(what, false) {}
};

std::filesystem::path worker_path(const std::string& backend);

/// One running worker of a back end.
class WorkerProcess {
 public:
  /// `errors` is a descriptor for its standard error, if that is not to be ours.
  explicit WorkerProcess(const std::string& backend, int errors = -1);
  /// Any command that serves as one.
  explicit WorkerProcess(const std::vector<std::string>& command);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  /// Lets an idle worker exit by itself, so that profilers and sanitizers can finish.
  ~WorkerProcess();

  /// No wait for any worker lasts beyond `deadline_s`: it ends in `WorkerLost`. Call it before
  /// starting threads.
  static void stop_waiting_at(double deadline_s);

  void send(const Json& message);

  /// Waits a moment for a message, while `waited_s` is under `timeout_s`, and adds the wait to it.
  /// Time for which this process was suspended does not count. Throws `WorkerLost` when the worker
  /// has died, and whatever the worker threw when it sends an error.
  std::optional<Json> receive(double& waited_s, double timeout_s);

  /// Whether its clocks may have run on while it did not.
  [[nodiscard]] bool was_suspended() const { return was_frozen_ || process_.was_suspended(); }

  /// The answer to the message that was sent last. Throws `WorkerLost` after `timeout_s`.
  Json answer(double timeout_s);

  /// Sends a message and returns the answer.
  Json call(const Json& message, double timeout_s);

 private:
  WorkerProcess(const std::vector<std::string>& command, std::pair<Descriptor, Descriptor> sockets,
                int errors);
  [[noreturn]] void explain_silence();

  std::optional<Channel> channel_;
  ChildProcess process_;
  bool busy_ = false;
  bool was_frozen_ = false;
};

/// Asks one of `Backend::services` in a worker of its own. Throws `Unsupported` when the back end
/// was not built.
Json call_service(const std::string& backend, const std::string& name, const Json& arguments,
                  double timeout_s);

}  // namespace matdyno
