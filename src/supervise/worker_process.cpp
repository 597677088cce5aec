#include "supervise/worker_process.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <system_error>

#include "base/clock.hpp"
#include "matdyno/error.hpp"
#include "supervise/interruption.hpp"
#include "supervise/worker_command.hpp"

namespace matdyno {
namespace {

constexpr double exit_limit_s = 3;
constexpr double tick_s = 0.25;
/// A frozen cgroup or a paused virtual machine gets no signal, and shows only as a long tick.
constexpr double frozen_tick_s = 5;

double last_deadline_s = INFINITY;

double exit_wait_s() { return std::min(exit_limit_s, last_deadline_s - now_s()); }

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot connect to a worker");
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace

std::filesystem::path worker_path(const std::string& backend) {
  return install_prefix() / "libexec" / "matdyno" / ("worker-" + backend);
}

WorkerProcess::WorkerProcess(const std::string& backend, int errors)
    : WorkerProcess(worker_command(backend), socket_pair(), errors) {}

WorkerProcess::WorkerProcess(const std::vector<std::string>& command)
    : WorkerProcess(command, socket_pair(), -1) {}

// Whatever a library prints goes to standard error, and stays out of the results.
WorkerProcess::WorkerProcess(const std::vector<std::string>& command,
                             std::pair<Descriptor, Descriptor> sockets, int errors)
    : channel_(std::move(sockets.first)),
      process_(command,
               {.output = STDERR_FILENO, .errors = errors, .channel = sockets.second.get()}) {}

WorkerProcess::~WorkerProcess() {
  channel_.reset();
  if (!busy_) process_.wait(exit_wait_s());
}

void WorkerProcess::stop_waiting_at(double deadline_s) { last_deadline_s = deadline_s; }

void WorkerProcess::send(const Json& message) {
  busy_ = true;
  channel_->send(message);
}

std::optional<Json> WorkerProcess::receive(double& waited_s, double timeout_s) {
  const double start = now_s();
  auto message =
      channel_->receive(std::min(start + std::min(tick_s, timeout_s - waited_s), last_deadline_s));
  const double took_s = now_s() - start;
  waited_s += std::min(took_s, 2 * tick_s);
  was_frozen_ = was_frozen_ || took_s > frozen_tick_s;
  if (!message && interruption() != 0) throw Preempted("the run was interrupted");
  if (!message && now_s() >= last_deadline_s) throw WorkerLost("the deadline passed", true);
  if (!message && channel_->is_closed()) explain_silence();
  if (message && (message->contains("done") || message->contains("error"))) busy_ = false;
  if (message && message->contains("error")) throw_error_message(*message);
  return message;
}

void WorkerProcess::explain_silence() {
  const auto status = process_.wait(exit_wait_s());
  if (!status) throw WorkerLost("the worker hung up", false);
  const std::string what = "the worker " + status->describe();
  if (std::ranges::count(stop_signals, status->signal) > 0) throw Preempted(what);
  throw WorkerLost(what, false, *status);
}

Json WorkerProcess::call(const Json& message, double timeout_s) {
  send(message);
  return answer(timeout_s);
}

Json WorkerProcess::answer(double timeout_s) {
  for (double waited_s = 0; waited_s < timeout_s;) {
    if (const auto message = receive(waited_s, timeout_s)) return message->at("done");
  }
  throw WorkerLost(fmt::format("no answer within {:g} s", timeout_s), true);
}

Json call_service(const std::string& backend, const std::string& name, const Json& arguments,
                  double timeout_s) {
  if (!exists(worker_path(backend))) {
    throw Unsupported(fmt::format("this matdyno was built without the {} back end", backend));
  }
  return WorkerProcess(backend).call({{"op", "service"}, {"name", name}, {"arguments", arguments}},
                                     timeout_s);
}

}  // namespace matdyno
