#include "supervise/supervisor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <list>
#include <map>
#include <set>

#include "base/clock.hpp"
#include "base/digest.hpp"
#include "energy/sensor.hpp"
#include "matdyno/error.hpp"
#include "supervise/case_setup.hpp"
#include "supervise/interruption.hpp"
#include "supervise/lockstep_group.hpp"
#include "supervise/session.hpp"

namespace matdyno {
namespace {

/// Each round of screening costs two starts of a worker, and holds back results while it lasts.
constexpr double screening_round_s = 5;

struct Job {
  const Request* request;
  Task task;
  std::vector<std::size_t> pending;
  std::optional<CaseRecord> outcome;  ///< Known already, when planning failed.
  std::vector<std::string> setups;
};

/// A timeout changes no figure, but a case that ran out of time may finish under another.
std::string setup_of(const Job& job, std::size_t index, bool timed_out) {
  const std::string& setup = job.setups.at(index);
  if (!timed_out || setup.empty()) return setup;
  return fmt::format("{:016x}",
                     digest(fmt::format("{} {}", setup, job.request->settings.timeout_s)));
}

/// Everything that is to be measured on one device.
class DeviceRun {
 public:
  DeviceRun(const RunRecord& run, const DeviceInfo& device, bool counts, double start_timeout_s,
            Progress& progress, LockstepGroup& group, const Results& earlier)
      : device_(device.id),
        progress_(progress),
        group_(group),
        session_(device_, counts, start_timeout_s, progress),
        setups_(run, device) {
    for (const auto& record : earlier.cases) {
      if (record.device != device_ || !record.attempted()) continue;
      earlier_[id_of(record)] = {as_text(record.details.value(setup_field, Json(""))),
                                 record.status == Status::timeout};
    }
  }

  [[nodiscard]] std::size_t reused() const { return reused_; }
  /// The earlier cases that must be measured again.
  [[nodiscard]] const std::vector<std::string>& outdated() const { return outdated_; }

  void plan(const Request& request) {
    progress_.announce(fmt::format("{} planning {}", device_, request.suite));
    // A suite that cannot be planned leaves one record, without parameters.
    const Task whole_suite{.cases = {Json::object()}};
    if (!session_.start()) return add({&request, whole_suite, {}, given_up(session_.failure())});
    try {
      for (Task& task : session_.plan(request)) add({&request, std::move(task)});
    } catch (const InputError&) {
      throw;
    } catch (const std::exception& error) {
      add({&request, whole_suite, {}, record_for(error)});
    }
  }

  void run() {
    // Even after an exception, or the rest of the group would wait for ever.
    const std::unique_ptr<LockstepGroup, void (*)(LockstepGroup*)> leaving(
        &group_, [](LockstepGroup* group) { group->leave(); });
    std::size_t screened = 0;
    for (const Job& job : jobs_) {
      if (interruption() != 0) break;
      if (&job == jobs_.data() + screened) screened = screen_from(screened);
      group_.end_step();
      const RecordSink sink = [&](std::size_t index, CaseRecord result) {
        record(job, index, std::move(result));
      };
      if (job.outcome) {
        sink(0, *job.outcome);
      } else {
        progress_.announce(fmt::format("{} {}", device_, job.task.title));
        session_.run(*job.request, job.task, job.pending, sink);
      }
      group_.end_step();
    }
    session_.stop();
  }

 private:
  void add(Job job) {
    job.setups = setups_.of(*job.request, job.task);
    for (std::size_t index = 0; index < job.task.cases.size(); ++index) {
      const std::string id =
          id_of({.suite = job.request->suite, .device = device_, .params = job.task.cases[index]});
      if (!planned_.insert(id).second) continue;
      if (const auto earlier = earlier_.find(id); earlier != earlier_.end()) {
        const auto& [setup, timed_out] = earlier->second;
        if (!setup.empty() && setup == setup_of(job, index, timed_out)) {
          ++reused_;
          continue;
        }
        outdated_.push_back(id);
      }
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

  /// Foreign code proves itself alone, in a worker that measures nothing else. Returns the first
  /// job that is left for a later round.
  std::size_t screen_from(std::size_t next) {
    if (next > 0) session_.stop();
    bool worker_is_tainted = screen(jobs_[next]);
    // From here, as a worker that imports a framework can take as long to start.
    const double end_s = now_s() + screening_round_s;
    while (++next < jobs_.size() && now_s() < end_s)
      worker_is_tainted = screen(jobs_[next]) || worker_is_tainted;
    if (worker_is_tainted) session_.stop();
    return next;
  }

  /// Whether any foreign code ran.
  bool screen(Job& job) {
    bool ran = false;
    for (const auto& kernel : job.task.untrusted) {
      const std::size_t index = kernel.first;
      if (std::ranges::count(job.pending, index) == 0) continue;
      ran = true;
      Task trial = job.task;
      trial.screening = !job.task.isolates;
      const std::string step =
          fmt::format("screening {} of {}: ", &job - jobs_.data() + 1, jobs_.size());
      progress_.announce(
          fmt::format("{} {}{}", device_, trial.screening ? step : "", job.task.title));
      std::optional<CaseRecord> outcome;
      session_.run(*job.request, trial, {index},
                   [&](std::size_t, CaseRecord result) { outcome = std::move(result); });
      if (!outcome || (outcome->ok() && trial.screening)) continue;
      if (is_fault(outcome->status) || job.task.isolates) session_.stop();
      record(job, index, std::move(*outcome));
      std::erase(job.pending, index);
    }
    return ran;
  }

  void record(const Job& job, std::size_t index, CaseRecord result) {
    result.suite = job.request->suite;
    result.device = device_;
    result.params = job.task.cases.at(index);
    result.details.update(job.task.fields);
    result.details.emplace(setup_field, setup_of(job, index, result.status == Status::timeout));
    group_.add(result);
    progress_.complete(case_share_s(job));
    if (is_fault(result.status) && result.attempted()) {
      progress_.warn(fmt::format("{} on {}: {}: {}", name_of(result.status), device_,
                                 describe_case(result.suite, result.params), result.reason));
    }
    const std::string note = result.details.value("energy_note", "");
    if (!note.empty() && warned_of_energy_.insert(result.details.value("energy_method", "")).second)
      progress_.warn(fmt::format("energy on {}: {}", device_, note));
    if (result.details.contains("device_shared") && !std::exchange(warned_of_sharing_, true)) {
      progress_.warn(
          fmt::format("another process is using {}, so its figures may be low", device_));
    }
  }

  std::string device_;
  Progress& progress_;
  LockstepGroup& group_;
  Session session_;
  CaseSetups setups_;
  struct EarlierCase {
    std::string setup;
    bool timed_out = false;
  };
  std::map<std::string, EarlierCase> earlier_;  // By its id.
  std::set<std::string> planned_;
  std::size_t reused_ = 0;
  std::vector<std::string> outdated_;
  std::vector<Job> jobs_;
  bool warned_of_sharing_ = false;
  std::set<std::string> warned_of_energy_;  // By method.
};

/// Devices with the same name go in step.
std::string group_name(const DeviceInfo& device, Schedule schedule) {
  if (schedule == Schedule::in_step) return "all";
  if (schedule == Schedule::in_turn) return device.id;
  return device.properties.value(shared_sensor_property, device.id);
}

void begin_results(const Selection& selection, RunRecord run, const std::list<DeviceRun>& runs,
                   Progress& progress, ResultsWriter& writer) {
  std::size_t reused = 0;
  for (const DeviceRun& device_run : runs) {
    reused += device_run.reused();
    run.replaces.insert(device_run.outdated().begin(), device_run.outdated().end());
  }
  const bool resumes = !writer.results().runs.empty();
  writer.begin(run);
  if (resumes) progress.warn(fmt::format("cases reused: {}", reused));
  if (!run.replaces.empty()) {
    progress.warn(fmt::format(
        "cases measured again, as a kernel, a file, an option, the machine or the build may have "
        "changed: {}",
        run.replaces.size()));
  }
  for (const auto& backend : selection.broken) {
    progress.warn(fmt::format("{} cannot be used: {}", backend.name, backend.reason));
    CaseRecord record = given_up(backend.reason);
    record.suite = "devices";
    record.device = backend.name;
    writer.add(record);
  }
}

/// A worker dies with the thread that started it, so one thread both plans and runs for a device.
void run_on_threads(std::list<DeviceRun>& runs, const std::function<void(DeviceRun&)>& plan,
                    const std::function<void()>& begin) {
  std::vector<std::future<void>> plans;
  std::vector<std::future<void>> ends;
  // Declared last: should a plan fail, its end breaks the promise and so releases the threads.
  std::promise<void> go;
  const std::shared_future<void> all_planned = go.get_future();
  for (DeviceRun& run : runs) {
    std::packaged_task<void(DeviceRun&)> planning(plan);
    plans.push_back(planning.get_future());
    ends.push_back(std::async(std::launch::async,
                              [&run, all_planned, planning = std::move(planning)]() mutable {
                                planning(run);
                                all_planned.get();
                                run.run();
                              }));
  }
  for (auto& planned : plans) planned.get();
  begin();
  go.set_value();
  for (auto& ended : ends) ended.get();
}

}  // namespace

void supervise(const Selection& selection, const std::vector<Request>& requests,
               const RunRecord& run, double start_timeout_s, ResultsWriter& writer,
               Schedule schedule) {
  Progress progress;
  std::mutex writing;
  std::map<std::string, LockstepGroup> groups;
  std::list<DeviceRun> runs;
  const bool counts = std::ranges::any_of(
      requests, [](const Request& request) { return request.settings.counters.has_value(); });
  const auto name_for = [&](const DeviceInfo& device) { return group_name(device, schedule); };
  for (const auto& device : selection.devices) {
    const auto size = std::ranges::count(selection.devices, name_for(device), name_for);
    LockstepGroup& group =
        groups.try_emplace(name_for(device), size, writer, writing).first->second;
    runs.emplace_back(run, device, counts, start_timeout_s, progress, group, writer.results());
  }

  const auto plan = [&](DeviceRun& device_run) {
    for (const auto& request : requests) device_run.plan(request);
  };
  // Until the first record there is nothing to save, and a signal may end the program at once.
  std::optional<InterruptionWatch> watch;
  const auto begin = [&] {
    watch.emplace();
    begin_results(selection, run, runs, progress, writer);
  };
  if (schedule == Schedule::in_turn) {
    std::ranges::for_each(runs, plan);
    begin();
    std::ranges::for_each(runs, &DeviceRun::run);
  } else {
    run_on_threads(runs, plan, begin);
  }
  if (interruption() == 0) return writer.finish();
  progress.warn("interrupted: what follows is what finished");
}

int exit_code_for(const Results& results) {
  const auto any = [&](auto condition) { return std::ranges::any_of(results.cases, condition); };
  if (any([](const CaseRecord& record) { return is_fault(record.status) && record.attempted(); }))
    return 1;
  if (!any([](const CaseRecord& record) { return record.ok(); })) return 3;
  return any([](const CaseRecord& record) { return is_fault(record.status); }) ? 1 : 0;
}

}  // namespace matdyno
