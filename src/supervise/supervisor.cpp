#include "supervise/supervisor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <set>

#include "matdyno/error.hpp"
#include "supervise/session.hpp"

namespace matdyno {
namespace {

struct Job {
  const Request* request;
  Task task;
  std::vector<std::size_t> pending;
  std::optional<CaseRecord> outcome;  ///< Known already, when planning failed.
};

/// Everything that is to be measured on one device.
class DeviceRun {
 public:
  DeviceRun(std::string device, double start_timeout_s, Progress& progress, ResultsWriter& writer)
      : device_(std::move(device)),
        progress_(progress),
        writer_(writer),
        session_(device_, start_timeout_s, progress) {
    for (const auto& record : writer.results().cases) {
      if (record.device == device_ && record.attempted())
        known_.insert(case_key(record.suite, record.params));
    }
  }

  void plan(const Request& request) {
    progress_.announce(fmt::format("{} planning {}", device_, request.suite));
    // A suite that cannot be planned leaves one record, without parameters.
    const Task whole_suite{.cases = {Json::object()}};
    if (!session_.start()) return add({&request, whole_suite, {}, unattempted(session_.failure())});
    try {
      for (Task& task : session_.plan(request)) add({&request, std::move(task)});
    } catch (const InputError&) {
      throw;
    } catch (const std::exception& error) {
      add({&request, whole_suite, {}, record_for(error)});
    }
  }

  void run() {
    screen_untrusted_cases();
    for (const Job& job : jobs_) {
      const RecordSink sink = [&](std::size_t index, CaseRecord result) {
        record(job, index, std::move(result));
      };
      if (job.outcome) {
        sink(0, *job.outcome);
      } else {
        progress_.announce(fmt::format("{} {}", device_, job.task.title));
        session_.run(*job.request, job.task, job.pending, sink);
      }
    }
    session_.stop();
  }

 private:
  void add(Job job) {
    for (std::size_t index = 0; index < job.task.cases.size(); ++index) {
      if (known_.insert(case_key(job.request->suite, job.task.cases[index])).second)
        job.pending.push_back(index);
    }
    if (job.pending.empty()) return;
    progress_.expect(job.pending.size(),
                     case_share_s(job) * static_cast<double>(job.pending.size()));
    jobs_.push_back(std::move(job));
  }

  static double case_share_s(const Job& job) {
    return job.task.expected_s / static_cast<double>(job.task.cases.size());
  }

  /// Foreign code proves itself alone, in a worker that measures nothing else afterwards.
  void screen_untrusted_cases() {
    bool worker_is_tainted = false;
    for (Job& job : jobs_) {
      Task trial = job.task;
      trial.screening = true;
      for (const std::size_t index : job.task.untrusted) {
        if (std::ranges::count(job.pending, index) == 0) continue;
        worker_is_tainted = true;
        progress_.announce(fmt::format("{} screening for {}", device_, job.task.title));
        CaseRecord outcome;
        session_.run(*job.request, trial, {index},
                     [&](std::size_t, CaseRecord result) { outcome = std::move(result); });
        if (outcome.ok()) continue;
        if (is_fault(outcome.status)) session_.stop();
        record(job, index, std::move(outcome));
        std::erase(job.pending, index);
      }
    }
    if (worker_is_tainted) session_.stop();
  }

  void record(const Job& job, std::size_t index, CaseRecord result) {
    result.suite = job.request->suite;
    result.device = device_;
    result.params = job.task.cases.at(index);
    writer_.add(result);
    progress_.complete(case_share_s(job));
    if (is_fault(result.status) && result.attempted()) {
      progress_.warn(fmt::format("{} on {}: {}: {}", name_of(result.status), device_,
                                 describe_case(result.suite, result.params), result.reason));
    }
    if (result.details.contains("device_shared") && !std::exchange(warned_of_sharing_, true)) {
      progress_.warn(
          fmt::format("another process is using {}, so its figures may be low", device_));
    }
  }

  std::string device_;
  Progress& progress_;
  ResultsWriter& writer_;
  Session session_;
  std::set<std::string> known_;
  std::vector<Job> jobs_;
  bool warned_of_sharing_ = false;
};

}  // namespace

void supervise(const Selection& selection, const std::vector<Request>& requests,
               const RunRecord& run, double start_timeout_s, ResultsWriter& writer) {
  Progress progress;
  std::list<DeviceRun> runs;
  for (const auto& device : selection.devices) {
    DeviceRun& device_run = runs.emplace_back(device.id, start_timeout_s, progress, writer);
    for (const auto& request : requests) device_run.plan(request);
  }

  writer.begin(run);
  for (const auto& backend : selection.broken) {
    progress.warn(fmt::format("{} cannot be used: {}", backend.name, backend.reason));
    CaseRecord record = unattempted(backend.reason);
    record.suite = "devices";
    record.device = backend.name;
    writer.add(record);
  }
  for (auto& device_run : runs) device_run.run();
  writer.finish();
}

int exit_code_for(const Results& results) {
  const auto any = [&](auto condition) { return std::ranges::any_of(results.cases, condition); };
  if (any([](const CaseRecord& record) { return is_fault(record.status) && record.attempted(); }))
    return 1;
  if (!any([](const CaseRecord& record) { return record.ok(); })) return 3;
  return any([](const CaseRecord& record) { return is_fault(record.status); }) ? 1 : 0;
}

}  // namespace matdyno
