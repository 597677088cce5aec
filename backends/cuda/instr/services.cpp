#include "backends/cuda/instr/services.hpp"

#include <fmt/format.h>

#include <set>

#include "backends/cuda/instr/built_kernels.hpp"
#include "backends/cuda/instr/describe.hpp"
#include "backends/cuda/instr/lowering.hpp"
#include "backends/cuda/jit/nvrtc.hpp"
#include "core/text.hpp"
#include "matdyno/error.hpp"
#include "suites/instr/inspection.hpp"
#include "suites/instr/selection.hpp"

namespace matdyno::cuda {
namespace {

constexpr std::size_t most_probes = 1000;

std::string lowering_of(const ProbeSpec& spec, const std::string& sass) {
  try {
    return summarise(judge_code(spec, analyse_kernel(sass)));
  } catch (const Unsupported& error) {
    return fmt::format("not measured: {}", error.what());
  }
}

std::vector<Listing> probe_listings(const std::set<std::size_t>& rows, int ilp, Target target) {
  if (rows.size() > most_probes) {
    throw InputError(fmt::format("{} probes match, and {} is the most", rows.size(), most_probes));
  }
  const auto instructions = instructions_for(target);
  std::vector<ProbeSpec> possible;
  std::vector<Listing> listings;
  std::vector<Listing> impossible;
  for (const std::size_t i : rows) {
    const ProbeSpec spec{&catalogue()[i], ilp, target};
    const Listing listing{.name = label_of(instructions[i]), .summary = spec.why_impossible()};
    (listing.summary.empty() ? listings : impossible).push_back(listing);
    if (listing.summary.empty()) possible.push_back(spec);
  }
  if (possible.empty()) return impossible;

  const Compiled compiled = compile(probe_source(possible), target);
  const auto sass = split_kernels(disassemble(compiled.cubin));
  for (std::size_t i = 0; const ProbeSpec& spec : possible) {
    Listing& listing = listings[i++];
    listing.source = probe_source({&spec, 1});
    listing.intermediate = ptx_entry(compiled.ptx, spec.kernel_name());
    listing.machine = sass.at(spec.kernel_name());
    listing.summary = lowering_of(spec, listing.machine);
  }
  listings.insert(listings.end(), impossible.begin(), impossible.end());
  return listings;
}

}  // namespace

Json instructions_service(const Json& arguments) {
  return list_instructions(instructions_for(parse_target(arguments.at("arch").get<std::string>())),
                           arguments);
}

Json asm_service(const Json& arguments) {
  const Target target = parse_target(arguments.at("arch").get<std::string>());
  const auto instructions = instructions_for(target);
  std::set<std::size_t> rows;
  std::vector<Listing> kernels;
  for (const std::string& pattern : arguments.at("patterns").get<std::vector<std::string>>()) {
    const auto found = find_instructions(instructions, pattern, arguments.at("all"));
    rows.insert(found.begin(), found.end());
    if (!found.empty()) continue;
    const auto built = built_kernel_listings(pattern, target);
    if (built.empty()) {
      throw InputError(
          fmt::format("no instruction or kernel for {} matches '{}'", target.name(), pattern));
    }
    kernels.insert(kernels.end(), built.begin(), built.end());
  }
  auto listings = probe_listings(rows, arguments.at("ilp"), target);
  listings.insert(listings.end(), kernels.begin(), kernels.end());
  return listings;
}

}  // namespace matdyno::cuda
