# matdyno_embed(TARGET FILE) lets the target's sources include "data/STEM.hpp", which holds the text
# of FILE as the string_view matdyno::data::STEM.
function(matdyno_embed target file)
  cmake_path(ABSOLUTE_PATH file)
  cmake_path(GET file STEM stem)
  file(READ "${file}" text)
  set(generated "${PROJECT_BINARY_DIR}/generated")
  file(CONFIGURE OUTPUT "${generated}/data/${stem}.hpp" @ONLY CONTENT [[
#pragma once
#include <string_view>
namespace matdyno::data {
using std::string_view_literals::operator""sv;
inline constexpr std::string_view @stem@ = R"embedded(@text@)embedded"sv;
}
]])
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  target_include_directories(${target} SYSTEM PRIVATE "${generated}")
endfunction()
