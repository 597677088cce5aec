#include "backends/cuda/jit/disassembly.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "backends/cuda/jit/toolkit_program.hpp"
#include "core/text.hpp"

namespace matdyno::cuda {
namespace {

struct Operation {
  std::string_view opcode;
  std::string_view destination;  // Of a branch or call.
  bool reads_clock = false;
};

struct Listing {
  std::vector<Operation> operations;
  std::map<std::string_view, std::size_t> labels;  // The index of the operation that follows each.
};

// Reads "/*0a40*/  @P0 BRA `(.L_x_3) ;".
Operation parse_operation(std::string_view line) {
  line = trim(line.substr(line.find("*/") + 2));
  if (line.starts_with('@')) line = trim(line.substr(line.find(' ')));
  Operation operation{.opcode = line.substr(0, line.find_first_of(" ;")), .destination = {}};
  operation.reads_clock = line.find("SR_CLOCK") != std::string_view::npos;
  if (const auto open = line.find("`("); open != std::string_view::npos) {
    operation.destination = line.substr(open + 2, line.rfind(')') - open - 2);
  }
  return operation;
}

Listing parse_listing(std::string_view sass) {
  Listing listing;
  for (const std::string_view raw : split(sass, '\n')) {
    const std::string_view line = trim(raw);
    if (line.starts_with("/*") && line.ends_with(';')) {
      listing.operations.push_back(parse_operation(line));
    } else if (line.ends_with(':')) {
      listing.labels[line.substr(0, line.size() - 1)] = listing.operations.size();
    }
  }
  return listing;
}

std::span<const Operation> longest_loop(const Listing& listing, std::size_t first,
                                        std::size_t end) {
  const std::span all(listing.operations);
  std::span<const Operation> longest;
  for (std::size_t at = first; at < end; ++at) {
    const auto label = listing.labels.find(all[at].destination);
    if (!all[at].opcode.starts_with("BRA") || label == listing.labels.end()) continue;
    // A branch to itself is the trap that ends every kernel.
    if (label->second >= at || at + 1 - label->second <= longest.size()) continue;
    const auto body = all.subspan(label->second, at + 1 - label->second);
    // Rare paths stand after the kernel's end and branch back into it; they are not loops.
    if (std::ranges::count(body, "EXIT", &Operation::opcode) == 0) longest = body;
  }
  return longest;
}

// The assembler may unroll a loop that only stores results until it is the longest.
std::span<const Operation> timed_loop(const Listing& listing) {
  std::vector<std::size_t> readings;
  for (std::size_t at = 0; at < listing.operations.size(); ++at) {
    if (listing.operations[at].reads_clock) readings.push_back(at);
  }
  if (!readings.empty()) {
    const auto between = longest_loop(listing, readings.front(), readings.back());
    if (!between.empty()) return between;
  }
  return longest_loop(listing, 0, listing.operations.size());
}

void tally(Opcodes& opcodes, std::span<const Operation> operations) {
  for (const Operation& operation : operations) {
    if (operation.opcode != "NOP") ++opcodes[std::string(operation.opcode)];
  }
}

std::span<const Operation> subroutine(const Listing& listing, std::string_view name) {
  const auto label = listing.labels.find(name);
  if (label == listing.labels.end()) return {};
  const auto rest = std::span(listing.operations).subspan(label->second);
  return {rest.begin(), std::ranges::find_if(rest, [](const Operation& operation) {
            return operation.opcode.starts_with("RET");
          })};
}

void tally_calls(Opcodes& opcodes, const Listing& listing, std::span<const Operation> callers,
                 int depth = 0) {
  constexpr int deepest = 4;
  for (const Operation& operation : callers) {
    // A call to a local label is Ampere's way out of a long loop.
    if (!operation.opcode.starts_with("CALL") || operation.destination.starts_with(".L")) continue;
    const auto called = subroutine(listing, operation.destination);
    tally(opcodes, called);
    if (depth < deepest) tally_calls(opcodes, listing, called, depth + 1);
  }
}

}  // namespace

int count_matching(const Opcodes& opcodes, std::string_view wanted) {
  const auto wanted_parts = split(wanted, '.');
  int total = 0;
  for (const auto& [opcode, count] : opcodes) {
    const auto parts = split(opcode, '.');
    const auto present = [&](std::string_view part) { return std::ranges::count(parts, part) > 0; };
    if (parts[0] == wanted_parts[0] && std::ranges::all_of(wanted_parts, present)) total += count;
  }
  return total;
}

std::string disassemble(std::string_view cubin) {
  const MemoryFile file(cubin);
  return run_toolkit_program("nvdisasm", {"--print-code", "--no-dataflow", file.path()});
}

bool has_disassembler() { return has_toolkit_program("nvdisasm"); }

std::map<std::string, std::string> split_kernels(std::string_view sass) {
  constexpr std::string_view section = ".text.";
  std::map<std::string, std::string> kernels;
  std::string* current = nullptr;
  for (const std::string_view line : split(sass, '\n')) {
    if (line.starts_with("//---")) {
      current = nullptr;
    } else if (line.starts_with(section) && line.ends_with(':')) {
      current =
          &kernels[std::string(line.substr(section.size(), line.size() - section.size() - 1))];
    } else if (current != nullptr && !line.empty()) {
      current->append(line).push_back('\n');
    }
  }
  return kernels;
}

KernelCode analyse_kernel(std::string_view sass) {
  const Listing listing = parse_listing(sass);
  const auto loop = timed_loop(listing);
  KernelCode code;
  tally(code.all, listing.operations);
  tally(code.loop, loop);
  tally_calls(code.called, listing, loop);
  return code;
}

}  // namespace matdyno::cuda
