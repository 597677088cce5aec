#pragma once

// The commands and their options as data, from which the man page and completions are written.

#include <string>
#include <vector>

namespace matdyno {

struct OptionOutline {
  std::vector<std::string> names;  ///< With their dashes; one bare word for a positional argument.
  std::string value_name;          ///< Empty for a flag.
  std::string help;

  [[nodiscard]] bool is_positional() const { return !names.front().starts_with('-'); }
};

struct CommandOutline {
  std::string path;  ///< As in "matdyno power sweep".
  std::string description;
  std::string footer;
  std::vector<OptionOutline> options;
  std::vector<std::string> subcommands;
};

/// The program first, and each command before its subcommands. Only an action may call it.
std::vector<CommandOutline> outline_commands();

}  // namespace matdyno
