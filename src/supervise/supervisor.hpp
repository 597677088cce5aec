#pragma once

#include <vector>

#include "results/task.hpp"
#include "results/writer.hpp"
#include "supervise/discovery.hpp"

namespace matdyno {

/// Plans the requests on every device, then runs them on one device after the other, leaving out
/// the cases that `writer` already holds. Nothing is written if a suite refuses its options.
void supervise(const Selection& selection, const std::vector<Request>& requests,
               const RunRecord& run, double start_timeout_s, ResultsWriter& writer);

/// 1 if a case went wrong; 3 if none could be measured; 0 otherwise.
int exit_code_for(const Results& results);

}  // namespace matdyno
