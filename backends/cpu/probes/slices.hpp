#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "backends/cpu/probes/loop_data.hpp"

namespace matdyno::cpu {

/// A sum stops growing after 2^24 rounds in fp32, and could then prove nothing. So a run is cut
/// into slices that each start anew, and must all give the same bits.
struct SlicePlan {
  std::int64_t slice_trips = 0;
  std::int64_t odd_trips = 0;  ///< Each thread first runs these, which make no whole slice.
  std::int64_t slices = 0;     ///< For all threads together.
};

/// What one thread does in a run, and what it saw.
class alignas(128) SliceRunner {
 public:
  explicit SliceRunner(const LoopData& data) : data_(data) {}

  /// The untimed part.
  void get_ready();

  /// Runs one slice of its own, then more while `slices_taken` is below the plan's count.
  void run(const SlicePlan& plan, std::atomic<std::int64_t>& slices_taken);

  /// What is wrong with the latest run's sums. Those that equal `checked`'s are not worked out
  /// again.
  [[nodiscard]] std::string fault(const SlicePlan& plan, const SliceRunner* checked) const;

  [[nodiscard]] double begin_s() const { return begin_s_; }
  [[nodiscard]] double end_s() const { return end_s_; }
  [[nodiscard]] std::int64_t trips() const { return trips_; }
  [[nodiscard]] const std::vector<double>& readings_hz() const { return readings_hz_; }

 private:
  const LoopData& data_;
  std::vector<std::byte> odd_sums_, first_sums_, later_sums_;
  bool slices_agree_ = true;
  double begin_s_ = 0;
  double end_s_ = 0;
  std::int64_t trips_ = 0;
  std::vector<double> readings_hz_;
};

}  // namespace matdyno::cpu
