#include "cli/command.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "base/clock.hpp"
#include "base/plural.hpp"
#include "base/text.hpp"
#include "cli/measuring.hpp"
#include "matdyno/error.hpp"
#include "probes/check/front/threshold_options.hpp"
#include "probes/check/front/verdict_tables.hpp"
#include "supervise/launcher.hpp"
#include "supervise/worker_process.hpp"
#include "verdict/stored.hpp"

namespace matdyno {
namespace {

constexpr double longest_s = 30 * 24 * 3600;
constexpr double default_slack_s = 120;
// For ending the workers and writing the verdict.
constexpr double closing_s = 1;
// Tasks of one job start, and so reach their deadlines, a little apart.
constexpr double start_skew_s = 5;

struct CheckOptions {
  MeasureOptions measure;
  ThresholdOptions thresholds;
  double duration_s = 60;
  std::optional<double> deadline_s;
  double memory_share = 0.9;
  std::size_t expected_devices = 0;
};

/// Every GPU, or what `wanted` names. What is wrong with the node as a whole goes in `broken`.
Selection node_devices(const std::string& wanted, std::size_t expected, double timeout_s) {
  Selection selection;
  try {
    selection = select_devices(wanted.empty() ? "gpus" : wanted, timeout_s);
  } catch (const NoDevice& error) {
    selection.broken.push_back({.name = "node", .reason = error.what()});
  }
  if (selection.devices.size() < expected) {
    selection.broken.push_back(
        {.name = "node",
         .reason = fmt::format("missing card: {} of {} found", selection.devices.size(),
                               plural(expected, "device"))});
  }
  return selection;
}

void name_results(MeasureOptions& options, const Placement& placement) {
  if (options.out.empty() && placement.tasks > 1) options.out = "matdyno-%j-%h-%r.jsonl";
  if (options.out.empty()) return;
  const bool is_pattern = options.out.find('%') != std::string::npos;
  options.out = placement.file_name(options.out);
  // If this fails, opening the file says why.
  std::error_code ignored;
  if (is_pattern)
    std::filesystem::create_directories(std::filesystem::path(options.out).parent_path(), ignored);
}

/// The names by which the workers of a job, in all its tasks, keep out of each other's way.
Json lock_names(const Placement& placement, const std::vector<DeviceInfo>& devices) {
  const std::string job = placement.tasks > 1 ? placement.job : fmt::format("process {}", getpid());
  Json names{{"links", "links of " + job}};
  for (const DeviceInfo& device : devices)
    names[device.id] = fmt::format("busy {} {}", identity_of(device, devices), job);
  return names;
}

bool has_device(const RunRecord& run, const std::string& id) {
  return std::ranges::count(run.devices, id, &DeviceInfo::id) > 0;
}

/// Nothing that an earlier part of the file says of this part's devices, or of the node, stands.
/// Nor, when this part takes all GPUs, does the pass of one that has gone.
void start_afresh(RunRecord& run, const Results& earlier, bool takes_all) {
  if (const char* name = std::getenv(node_name_variable))
    run.environment[node_name_variable] = name;
  for (const CaseRecord& record : earlier.cases) {
    const DeviceInfo device = earlier.device(record.device);
    const bool is_of_the_node = device.name.empty() || (takes_all && !device.is_cpu());
    if (record.suite == "check" && (is_of_the_node || has_device(run, record.device)))
      run.replaces.insert(id_of(record));
  }
}

std::vector<CaseRecord> new_verdicts(const Results& results, const Standard& standard) {
  const RunRecord& run = results.runs.back();
  std::vector<CaseRecord> records;
  for (DeviceVerdict& verdict : judge_devices(results, standard)) {
    const auto own = results.select("check", verdict.id);
    if (std::ranges::any_of(own, [](const CaseRecord* test) { return is_verdict(*test); }))
      continue;
    if (has_device(run, verdict.id)) {
      verdict.started = run.started;
    } else if (verdict.is_device && own.empty()) {
      verdict.faults = {"missing card: only an earlier part of the file has it"};
      verdict.notes.clear();
    }
    records.push_back(record_of(verdict));
  }
  return records;
}

void name_the_others(const DeviceShare& share) {
  std::vector<std::string> names;
  for (const DeviceInfo& device : share.others()) names.push_back(device.id);
  if (!names.empty())
    fmt::print(stderr, "matdyno: with the job's other tasks: {}\n", join(names, ", "));
}

int check(CheckOptions& options, const Placement& placement, const Standard& standard,
          double slack_s, std::optional<DeviceShare>& share) {
  MeasureOptions& measuring = options.measure;
  measuring.schedule = Schedule::at_once;
  // Devices are opened one by one, so one that hangs may take only a part of the time.
  measuring.start_timeout_s = std::min(measuring.start_timeout_s, slack_s / 4);
  if (measuring.settings.timeout_s > 0) measuring.settings.timeout_s += options.duration_s;

  Selection selection =
      node_devices(measuring.device, options.expected_devices, measuring.start_timeout_s);
  const Json tests = {{"duration_s", options.duration_s},
                      {"memory_share", options.memory_share},
                      {"locks", lock_names(placement, selection.devices)},
                      {"patience_s", slack_s / 4}};
  const DeviceShare& own = share.emplace(placement, selection.devices);
  selection.devices = own.devices();
  name_the_others(own);
  measuring.select = [&](const std::string&, double) { return selection; };
  measuring.amend_run = [&](RunRecord& run, const Results& earlier) {
    start_afresh(run, earlier, takes_all_gpus(measuring.device) && placement.tasks == 1);
  };
  measuring.closing_records = [&](const Results& so_far) { return new_verdicts(so_far, standard); };
  const Results results = measure(measuring, {{"check", tests, measuring.settings}});

  const std::vector<DeviceVerdict> verdicts = verdicts_of(results);
  print(check_table(verdicts).render(measuring.format));
  if (std::ranges::all_of(verdicts, &DeviceVerdict::passed)) return 0;
  return results.devices().empty() && options.expected_devices == 0 ? 3 : 1;
}

int run(CheckOptions& options) {
  const double deadline_s = options.deadline_s.value_or(options.duration_s + default_slack_s);
  if (deadline_s <= options.duration_s + closing_s)
    throw InputError("--deadline must be longer than --duration, by a minute or so");
  const Placement placement = Placement::from_environment();
  const Standard standard = options.thresholds.load().value_or(Standard{});
  name_results(options.measure, placement);

  const double end = now_s() + deadline_s;
  WorkerProcess::stop_waiting_at(end - closing_s);
  // It outlasts the wait below, or another task would test a failed task's devices again.
  std::optional<DeviceShare> share;
  int code = 1;
  try {
    code = check(options, placement, standard, deadline_s - options.duration_s, share);
  } catch (const std::exception& error) {
    if (placement.tasks == 1) throw;
    code = report_error(error);
  }
  // mpirun, and srun on some clusters, end every task as soon as one exits with an error.
  if (code != 0 && placement.tasks > 1) {
    fmt::print(
        stderr,
        "matdyno: task {} failed, and waits for the deadline so that the others can finish\n",
        placement.rank);
    sleep_s(end + start_skew_s - now_s());
  }
  return code;
}

}  // namespace

void add_check_command(Command& root) {
  Command command = root.subcommand(
      "check", "Accept or reject a node: load all its GPUs at once, and judge each",
      {"matdyno check", "matdyno check --duration 600 --expect-devices 8 --out node7.jsonl",
       "srun matdyno check --out 'results/%j-%h-%r.jsonl'",
       "matdyno check --known-good node7.jsonl"});
  auto& options = command.state<CheckOptions>();
  command.real("--duration", "SECONDS", options.duration_s, 1e-3, longest_s,
               "Of the loads and the memory test together (default: 60)");
  command.real("--deadline", "SECONDS", options.deadline_s, 1e-3, 2 * longest_s,
               "For the whole check (default: the duration plus 120)");
  command.integer("--expect-devices", options.expected_devices, 1, 4096,
                  "Fail if fewer devices are visible");
  command.real("--memory-share", "SHARE", options.memory_share, 0, 0.98,
               "Of the free memory, for the pattern test (default: 0.9)");
  options.thresholds.add_to(command);
  options.measure.usual_device = "gpus";
  add_measure_options(command, options.measure);
  command.action([&options] { return run(options); });
}

}  // namespace matdyno
