#include "cli/capture_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cli/capture_reader.hpp"
#include "core/text.hpp"
#include "matdyno/error.hpp"
#include "numerics/lab/compare.hpp"

namespace matdyno {
namespace {

namespace fs = std::filesystem;

struct Entry {
  fs::path path;
  std::vector<std::string> labels;  ///< The architecture, unit, input and accumulator, if known.
};

/// Puts the file's name before an error that lacks it.
template <class Action>
auto about(const fs::path& path, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find(path.string()) != std::string_view::npos) throw;
    throw InputError(fmt::format("'{}': {}", path.string(), error.what()));
  }
}

Entry labelled_by_name(const fs::path& path) {
  const std::string stem = path.stem();
  const auto parts = split(stem, '-');
  return {path, parts.size() >= 4 ? std::vector<std::string>(parts.begin(), parts.end())
                                  : std::vector<std::string>{}};
}

void add_entries(const fs::path& path, std::vector<Entry>& entries) {
  std::error_code error;
  const bool folder = is_directory(path, error);
  const fs::path index = folder ? path / "index.csv" : path;
  if (index.filename() == "index.csv" && exists(index, error)) {
    for (const CsvRow& row :
         about(index, [&] { return read_columns(index, {"arch", "unit", "in", "out", "file"}); })) {
      entries.push_back(
          {index.parent_path() / row.cells[4], {row.cells.begin(), row.cells.end() - 1}});
    }
  } else if (folder) {
    std::vector<fs::path> files(fs::directory_iterator(path, error), {});
    std::erase_if(files, [](const fs::path& file) { return file.extension() != ".csv"; });
    if (files.empty()) throw InputError(fmt::format("'{}' holds no .csv file", path.string()));
    std::ranges::sort(files);
    std::ranges::transform(files, std::back_inserter(entries), labelled_by_name);
  } else if (exists(path, error)) {
    entries.push_back(labelled_by_name(path));
  } else {
    throw InputError(fmt::format("there is no file '{}'", path.string()));
  }
}

ChosenModel model_for(const Entry& entry, ModelOptions options) {
  const bool complete =
      !options.file.empty() || (!options.archs.empty() && !options.inputs.empty());
  if (complete) return choose_model(options);
  if (entry.labels.empty()) {
    throw InputError("give --arch and --in, or --model, or name the file ARCH-UNIT-IN-ACC.csv");
  }
  if (options.archs.empty()) {
    options.archs = {entry.labels[0]};
    if (options.unit.empty()) options.unit = entry.labels[1];
  }
  if (options.inputs.empty()) options.inputs = {parse_type(entry.labels[2])};
  if (!options.accumulator) options.accumulator = parse_type(entry.labels[3]);
  options.saturate |= entry.labels.back() == "saturate";
  return choose_model(options);
}

}  // namespace

int check_captures(const std::vector<std::string>& paths, const ModelOptions& options,
                   TableFormat format) {
  std::vector<Entry> entries;
  for (const std::string& path : paths) add_entries(path, entries);
  Table table(
      {{"file", Table::Align::left}, {"model", Table::Align::left}, {"rows"}, {"differing"}});
  std::string differences;
  std::size_t rows = 0;
  std::size_t differing = 0;
  for (const Entry& entry : entries) {
    const ChosenModel chosen = about(entry.path, [&] { return model_for(entry, options); });
    const Capture capture = about(entry.path, [&] {
      return read_capture(entry.path, chosen.model.input, chosen.model.accumulator);
    });
    numerics::Comparison found;
    found.add(chosen.model, capture.dots, capture.results, [&](std::size_t i) {
      return fmt::format("{}, line {}", printable(entry.path.string()), capture.lines[i]);
    });
    table.add_row({entry.path.filename(), chosen.name, std::to_string(found.rows),
                   std::to_string(found.differing)});
    for (const std::string& text : found.first_differences) differences += "\n" + text + "\n";
    rows += found.rows;
    differing += found.differing;
  }
  print(table.render(format) + (format == TableFormat::text ? differences : "") +
        caption(fmt::format("{} of {} rows differ.", differing, rows), format));
  return differing == 0 ? 0 : 1;
}

}  // namespace matdyno
