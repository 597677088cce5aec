#include "report/summary.hpp"

#include <array>
#include <vector>

#include "core/text.hpp"
#include "report/instr_table.hpp"
#include "report/mem_table.hpp"
#include "report/outcome.hpp"
#include "report/pool_table.hpp"

namespace matdyno {

constexpr std::array sections{
    arithmetic_summary, energy_summary, instr_summary, mem_summary, pool_summary, numerics_summary,
};

std::string summary(const Results& results, TableFormat format) {
  std::vector<std::string> parts;
  for (const auto& device : results.devices()) {
    parts.push_back(caption(device_heading(device), format));
    for (const auto section : sections) parts.push_back(section(results, device, format));
  }
  std::erase(parts, "");
  return join(parts, "\n");
}

}  // namespace matdyno
