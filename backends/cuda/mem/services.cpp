#include "backends/cuda/mem/services.hpp"

#include <fmt/format.h>

#include <set>

#include "backends/cuda/instr/built_kernels.hpp"
#include "backends/cuda/instr/describe.hpp"
#include "backends/cuda/instr/services.hpp"
#include "backends/cuda/jit/nvrtc.hpp"
#include "backends/cuda/mem/source.hpp"
#include "suites/instr/inspection.hpp"
#include "suites/instr/selection.hpp"
#include "suites/mem/rows.hpp"

namespace matdyno::cuda {
namespace {

Target target_of(const Json& arguments) {
  return parse_target(arguments.at("arch").get<std::string>());
}

Listing listing_of(std::string name, std::string source, const mem::Loop& loop, Target target) {
  const Compiled compiled = compile(source, target);
  Listing listing{.name = std::move(name),
                  .source = std::move(source),
                  .intermediate = ptx_entry(compiled.ptx, loop.kernel),
                  .machine = split_kernels(disassemble(compiled.cubin)).at(loop.kernel)};
  try {
    listing.summary = summarise(judge(loop, analyse_kernel(listing.machine)));
  } catch (const Unsupported& error) {
    listing.summary = fmt::format("not measured: {}", error.what());
  }
  return listing;
}

void add_listings(Json& listings, const MemoryRow& row, int ilp, Target target) {
  const std::string label = label_of(row);
  if (!row.unsupported.empty()) return listings.push_back(Listing{label, row.unsupported});
  if (row.test == MemoryTest::instruction) {
    const mem::Row& own = mem::find_row(row);
    return listings.push_back(
        listing_of(label, instruction_source(own, {&ilp, 1}), loop_of(own, ilp), target));
  }
  if (row.test == MemoryTest::read) {
    listings.push_back(
        listing_of(label + " through L1", mem::set_source(), mem::read_through_l1(), target));
    if (row.on_one_unit) return;
  }
  listings.push_back(listing_of(label, mem::set_source(), mem::loop_of(row.test), target));
}

}  // namespace

Json memory_probes_service(const Json& arguments) {
  return list_memory_rows(mem::memory_rows(target_of(arguments)), arguments);
}

Json asm_with_memory_service(const Json& arguments) {
  const Target target = target_of(arguments);
  const auto arithmetic = instructions_for(target);
  const auto catalogue = mem::memory_rows(target);
  std::set<std::size_t> rows;
  Json others = arguments;
  others["patterns"] = Json::array();
  for (const std::string& pattern : arguments.at("patterns").get<std::vector<std::string>>()) {
    const auto found = find_memory_rows(catalogue, pattern, arguments.at("all"));
    if (found.empty() || !find_instructions(arithmetic, pattern, true).empty()) {
      others["patterns"].push_back(pattern);
    } else {
      rows.insert(found.begin(), found.end());
    }
  }
  Json listings = asm_service(others);
  for (const std::size_t i : rows)
    add_listings(listings, catalogue[i], arguments.at("ilp"), target);
  return listings;
}

}  // namespace matdyno::cuda
