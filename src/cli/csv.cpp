#include "cli/csv.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <memory>

#include "core/text.hpp"
#include "matdyno/error.hpp"

namespace matdyno {
namespace {

struct Collector {
  std::vector<CsvRow> rows;
  CsvRow current{.line = 1};
  std::size_t line = 1;

  static void add_cell(void* text, std::size_t length, void* self) {
    const std::string_view cell(static_cast<const char*>(text), length);
    static_cast<Collector*>(self)->current.cells.emplace_back(trim(cell));
  }

  static void end_row(int /*terminator*/, void* self) {
    auto& [rows, current, line] = *static_cast<Collector*>(self);
    while (!current.cells.empty() && current.cells.back().empty()) current.cells.pop_back();
    if (!current.cells.empty()) rows.push_back(std::move(current));
    current = {.line = line + 1};
  }
};

}  // namespace

std::string decode_text(std::string_view bytes) {
  if (bytes.find('\0') != std::string_view::npos) {
    throw InputError("line 1: this is UTF-16 or a workbook; save it as CSV in UTF-8");
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  return std::string(bytes);
}

std::vector<CsvRow> parse_csv(std::string_view text, char separator) {
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, csv_free);
  csv_set_delim(&parser, separator);

  // Line by line, because the library does not count lines.
  Collector collector;
  for (; !text.empty(); ++collector.line) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string line = std::string(text.substr(0, end)) + "\n";
    csv_parse(&parser, line.data(), line.size(), Collector::add_cell, Collector::end_row,
              &collector);
    text.remove_prefix(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
  }
  if (collector.current.line < collector.line && !collector.rows.empty()) {
    throw InputError(
        fmt::format("line {}: a quotation mark is never closed", collector.current.line));
  }
  return std::move(collector.rows);
}

}  // namespace matdyno
