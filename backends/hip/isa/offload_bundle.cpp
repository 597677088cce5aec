#include "backends/hip/isa/offload_bundle.hpp"

#include <cstdint>
#include <cstring>

namespace matdyno::hip {
namespace {

constexpr std::string_view magic = "__CLANG_OFFLOAD_BUNDLE__";

/// Takes a number from the front of `rest`. Where there is none, it is too large for any bundle.
std::uint64_t take_number(std::string_view& rest) {
  std::uint64_t number = ~0ULL;
  if (rest.size() < sizeof number) return number;
  std::memcpy(&number, rest.data(), sizeof number);
  rest.remove_prefix(sizeof number);
  return number;
}

// After the magic come the number of entries, and for each its offset, size, and length and text of
// its name. The magic also stands among this program's own strings, where none of that follows.
void add_entries(std::vector<CodeObject>& objects, std::string_view bundle) {
  std::string_view rest = bundle.substr(magic.size());
  for (std::uint64_t left = take_number(rest); left > 0; --left) {
    const std::uint64_t offset = take_number(rest);
    const std::uint64_t size = take_number(rest);
    const std::uint64_t length = take_number(rest);
    if (offset > bundle.size() || size > bundle.size() - offset || length > rest.size()) return;
    const std::string_view name = rest.substr(0, length);
    rest.remove_prefix(length);
    if (const auto first = name.find("gfx"); first != std::string_view::npos)
      objects.push_back({name.substr(first, name.find(':') - first), bundle.substr(offset, size)});
  }
}

}  // namespace

std::vector<CodeObject> code_objects_in(std::string_view program) {
  std::vector<CodeObject> objects;
  for (auto at = program.find(magic); at != std::string_view::npos;
       at = program.find(magic, at + 1)) {
    add_entries(objects, program.substr(at));
  }
  return objects;
}

}  // namespace matdyno::hip
