#include "energy/cost.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "energy/fit.hpp"

namespace matdyno {
namespace {

CaseRecord point(double watts, double ops_per_s) {
  CaseRecord record{
      .metrics = {{"power_w", watts}, {"idle_power_w", 100}, {"ops_per_s", ops_per_s}},
      .details = {{"energy_method", "counter"}, {"energy_window_s", 2}}};
  add_energy_cost(record);
  return record;
}

/// Loaded for three seconds from `start_s`, and metered for the last two.
CaseRecord die(const char* device, double watts, double start_s, const char* sensor = "card") {
  CaseRecord record = point(watts, 1e14);
  record.device = device;
  record.details.update({{"power_sensor", sensor},
                         {"loaded_between", {start_s, start_s + 3}},
                         {"metered_between", {start_s + 1, start_s + 3}}});
  return record;
}

TEST(Cost, IsPowerOverRateWithAndWithoutIdle) {
  const CaseRecord record = point(700, 5e14);
  EXPECT_DOUBLE_EQ(*record.metric("joules_per_op"), 1.4e-12);
  EXPECT_DOUBLE_EQ(*record.metric("net_joules_per_op"), 1.2e-12);
  EXPECT_FALSE(point(99, 1e9).metric("net_joules_per_op"));
}

TEST(Cost, ASharedSensorCountsOnceAgainstTheWorkOfBoth) {
  // The later die read part of its watts after the other had stopped.
  std::vector records{die("hip:0", 420, 0.5), die("hip:1", 500, 0), die("hip:2", 300, 0, "other")};
  share_energy_cost(records);
  for (const CaseRecord& record : {records[0], records[1]}) {
    EXPECT_EQ(record.metric("power_w"), 500);
    EXPECT_DOUBLE_EQ(*record.metric("joules_per_op"), 2.5e-12);
    EXPECT_DOUBLE_EQ(*record.metric("net_joules_per_op"), 2e-12);
  }
  EXPECT_DOUBLE_EQ(*records[2].metric("joules_per_op"), 3e-12);
}

TEST(Cost, WorkThatOnlyPartlyOverlappedGetsNoJoules) {
  std::vector late{die("hip:0", 420, 1.8), die("hip:1", 450, 0)};
  std::vector unlike{die("hip:0", 500, 0), die("hip:1", 500, 0)};
  unlike[0].params["type"] = "fp64";
  for (auto& records : {&late, &unlike}) {
    share_energy_cost(*records);
    for (const CaseRecord& record : *records) {
      EXPECT_FALSE(record.metric("power_w") || record.metric("joules_per_op"));
      EXPECT_EQ(record.details["energy_method"], "unavailable");
    }
  }
}

std::optional<PowerFit> fit_of(const std::vector<CaseRecord>& records) {
  std::vector<const CaseRecord*> cases(records.size());
  std::ranges::transform(records, cases.begin(), [](const CaseRecord& record) { return &record; });
  return fit_power(cases, {.properties = {{"power_limit_w", 700}}});
}

TEST(Fit, LeavesOutCappedPointsAndStatesItsError) {
  // 100 W + 1 pJ, with residuals of 3, -3, -3 and 3 W.
  std::vector records{point(203, 1e14), point(297, 2e14), point(397, 3e14),
                      point(503, 4e14), point(690, 8e14), point(400, 7e14)};
  records.back().metrics["throttled_s"] = 1.5;
  const PowerFit fit = fit_of(records).value();
  EXPECT_EQ(fit.points, 4);
  EXPECT_NEAR(fit.idle_w, 100, 1e-9);
  EXPECT_NEAR(fit.joules_per_op, 1e-12, 1e-21);
  EXPECT_NEAR(fit.residual_w, 4.2426, 1e-4);
  EXPECT_NEAR(fit.joules_per_op_error, 1.8974e-14, 1e-18);
  EXPECT_NEAR(fit.idle_error_w, 5.1962, 1e-4);
}

TEST(Fit, NeedsThreeDifferentRates) {
  EXPECT_FALSE(fit_of({}));
  EXPECT_FALSE(fit_of({point(200, 1e14), point(300, 2e14)}));
  EXPECT_FALSE(fit_of({point(200, 1e14), point(201, 1e14), point(202, 1.001e14)}));
}

}  // namespace
}  // namespace matdyno
