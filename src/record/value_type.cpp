#include "base/csv.hpp"
#include "base/text.hpp"
#include "matdyno/error.hpp"
#include "record/axis.hpp"

namespace matdyno {

ValueType switch_type() { return {"", parse_switch}; }

ValueType text_type(std::string placeholder) {
  return {std::move(placeholder), [](std::string_view text) {
            if (text.empty()) throw InputError("the value is empty");
            return text;
          }};
}

ValueType integer_type(std::int64_t min, std::int64_t max) {
  return {.placeholder = "N",
          .parse = [=](std::string_view text) { return parse_integer(text, min, max); },
          .clean_cell = plain_integer};
}

ValueType integers_type(std::int64_t min, std::int64_t max) {
  ValueType type = integer_type(min, max);
  type.placeholder = "LIST";
  type.parse_list = [=](std::string_view text) {
    const auto values = parse_integer_list(text, min, max);
    return std::vector<Json>(values.begin(), values.end());
  };
  return type;
}

ValueType real_type(double min, double max) {
  return {.placeholder = "X",
          .parse = [=](std::string_view text) { return parse_real(text, min, max); },
          .clean_cell = plain_real};
}

ValueType choice_type(std::string what, std::vector<std::string_view> choices) {
  std::string placeholder = join({choices.begin(), choices.end()}, "|");
  return {std::move(placeholder),
          [name = std::move(what), all = std::move(choices)](std::string_view text) {
            return all[parse_choice(text, all, name)];
          }};
}

ValueType several(ValueType type) {
  // A list of choices has no plural.
  if (type.placeholder.find('|') == std::string::npos) type.placeholder += "S";
  type.accumulates = true;
  type.parse_list = [parse = type.parse](std::string_view text) {
    std::vector<Json> values;
    for (const auto word : split(text, ',')) values.push_back(parse(trim(word)));
    return values;
  };
  return type;
}

}  // namespace matdyno
