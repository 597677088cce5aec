#include "energy/cost.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "energy/sensor.hpp"

namespace matdyno {
namespace {

using Records = std::vector<const CaseRecord*>;

constexpr std::array<std::pair<const char*, const char*>, 2> rates_and_costs{{
    {"ops_per_s", "joules_per_op"},
    {"bytes_per_s", "joules_per_byte"},
}};
constexpr std::array power_metrics{"power_w", "integrated_power_w", "peak_power_w"};
constexpr double least_overlap = 0.95;

/// The share of the window in which `metered` read the sensor, during which `loaded` was working.
double overlap(const CaseRecord& metered, const CaseRecord& loaded) {
  const std::array<double, 2> window = metered.details.at("metered_between");
  const std::array<double, 2> load = loaded.details.at("loaded_between");
  return (std::min(window[1], load[1]) - std::max(window[0], load[0])) / (window[1] - window[0]);
}

/// The record itself, and those of other devices that its sensor saw at work.
Records partners_of(const CaseRecord& record, const std::vector<CaseRecord>& all) {
  Records partners{&record};
  for (const CaseRecord& other : all) {
    if (other.device != record.device && other.details.contains("loaded_between") &&
        other.details.at(shared_sensor_property) == record.details.at(shared_sensor_property) &&
        overlap(record, other) > 0) {
      partners.push_back(&other);
    }
  }
  return partners;
}

/// One whose watts were read while all did the same work; null when there is none.
const CaseRecord* witness_among(const Records& partners) {
  const auto found = std::ranges::find_if(partners, [&](const CaseRecord* metered) {
    return metered->metric("power_w") && std::ranges::all_of(partners, [&](const CaseRecord* each) {
             return each->ok() && each->params == metered->params &&
                    overlap(*metered, *each) >= least_overlap;
           });
  });
  return found != partners.end() ? *found : nullptr;
}

void share(CaseRecord& record, const Records& partners) {
  const CaseRecord* witness = witness_among(partners);
  for (const char* name : power_metrics) {
    record.metrics.erase(name);
    if (witness != nullptr && witness->metric(name)) record.metrics[name] = *witness->metric(name);
  }
  for (const auto& [rate, cost] : rates_and_costs) {
    double sum = 0;
    for (const CaseRecord* partner : partners) sum += partner->metric(rate).value_or(0);
    if (witness != nullptr && sum > 0) record.metrics[std::string("shared_") + rate] = sum;
  }
  record.details["energy_method"] =
      witness != nullptr ? witness->details.at("energy_method") : "unavailable";
  if (witness == nullptr) record.details["energy_note"] = "the sensor also saw other work";
  add_energy_cost(record);
}

}  // namespace

void add_energy_cost(CaseRecord& record) {
  if (record.details.contains(covers_strangers_field)) return;
  const auto watts = record.metric("power_w");
  const auto idle_w = record.metric("idle_power_w");
  for (const auto& [rate_name, cost] : rates_and_costs) {
    const std::string net_cost = std::string("net_") + cost;
    record.metrics.erase(cost);
    record.metrics.erase(net_cost);
    auto rate = record.metric(std::string("shared_") + rate_name);
    if (!rate) rate = record.metric(rate_name);
    if (!watts || !rate) continue;
    record.metrics[cost] = *watts / *rate;
    if (idle_w && *watts > *idle_w) record.metrics[net_cost] = (*watts - *idle_w) / *rate;
  }
}

void share_energy_cost(std::vector<CaseRecord>& records) {
  const std::vector<CaseRecord> alone = records;
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (!alone[i].ok() || !alone[i].details.contains("metered_between")) continue;
    const Records partners = partners_of(alone[i], alone);
    if (partners.size() > 1) share(records[i], partners);
  }
}

}  // namespace matdyno
