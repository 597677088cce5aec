#pragma once

// What all measuring commands share.

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "report/table.hpp"
#include "results/records.hpp"
#include "results/task.hpp"

namespace matdyno {

constexpr double default_start_timeout_s = 120;

struct MeasureOptions {
  std::string device;
  std::string out;
  bool resume = false;
  double start_timeout_s = default_start_timeout_s;
  Settings settings;
  TableFormat format = TableFormat::text;
};

/// Adds them under a heading of their own, so call it after the command's own options.
void add_measure_options(Command& command, MeasureOptions& options);

void add_start_timeout_option(Command& command, double& seconds);
void add_sustain_option(Command& command, Settings& settings);
void add_format_option(Command& command, TableFormat& format);

/// Runs the requests on the chosen devices. The results include those of a resumed file.
Results measure(const MeasureOptions& options, const std::vector<Request>& requests);

/// The exit code for `results`. When nothing was measured, says why on standard error.
int conclude(const Results& results);

}  // namespace matdyno
