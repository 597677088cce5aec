#pragma once

#include <string>
#include <vector>

namespace matdyno {

/// What starts a back end's worker. The loader must find the vendor's runtime before the worker can
/// look for anything, so the runtime's folders are put behind the user's LD_LIBRARY_PATH.
std::vector<std::string> worker_command(const std::string& backend);

/// Why the loader may have refused a worker with `complaint`, and what to do about it.
std::string missing_runtime(const std::string& backend, const std::string& complaint);

}  // namespace matdyno
