#include "backends/cpu/libraries/load.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

#include "backends/cpu/affinity.hpp"

#ifdef __SANITIZE_ADDRESS__
// GCC 12's leak check misreads the thread-local storage of oneDNN, and crashes as the process ends.
extern "C" const char* __asan_default_options() { return "intercept_tls_get_addr=0"; }
#endif

namespace matdyno::cpu {

void set_thread_variables(const Team& team) {
  for (const char* name :
       {"OMP_NUM_THREADS", "OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"}) {
    setenv(name, std::to_string(team.size()).c_str(), 1);
  }
  setenv("OMP_PLACES", fmt::format("{{{}}}", fmt::join(team.cpus(), "},{")).c_str(), 1);
  setenv("OMP_PROC_BIND", "close", 1);
  for (const char* name : {"OMP_DYNAMIC", "OMP_WAIT_POLICY", "GOMP_CPU_AFFINITY", "GOMP_SPINCOUNT",
                           "KMP_AFFINITY", "MKL_DOMAIN_NUM_THREADS"}) {
    unsetenv(name);
  }
  // Idle threads spin for about 2 ms: through a batch, but not long into the next rival's turn.
  setenv("KMP_BLOCKTIME", "2", 1);
  setenv("OPENBLAS_THREAD_TIMEOUT", "22", 1);
}

SharedLibrary load_threaded_library(const std::vector<std::string>& names, const Team& team) {
  set_thread_variables(team);
  // OpenMP pins the thread that starts it, which for LLVM's runtime is at the first call.
  const AffinityScope restore;
  const SharedLibrary library(names);
  if (auto* count_places = library.find<int()>("omp_get_num_places")) count_places();
  return library;
}

}  // namespace matdyno::cpu
