#include <matdyno/emulator.hpp>

#include <array>

int main() {
  using namespace matdyno::numerics;
  const std::array a{1.5F, 2.0F};
  const std::array b{2.0F, 4.0F};
  const Model& model = find_model({.arch = "h100", .input = matdyno::Type::bf16}).model;
  return dot(model, a, b, 1.0F) == 12 ? 0 : 1;
}
