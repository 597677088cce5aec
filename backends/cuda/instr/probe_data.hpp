#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "backends/cuda/instr/catalogue.hpp"
#include "backends/cuda/instr/layout.hpp"

namespace matdyno::cuda {

using Bytes = std::vector<std::uint8_t>;

/// Reads and writes an element of a buffer that layout.hpp describes.
double read_slot(std::span<const std::uint8_t> bytes, const Slot& slot, const Element& type);
void write_slot(std::span<std::uint8_t> bytes, const Slot& slot, const Element& type, double value);

/// A probe's operands, and what its accumulators must hold after any number of rounds.
class ProbeData {
 public:
  enum class Kind : std::uint8_t {
    random,    ///< Full mantissas, or the whole range of an integer type.
    integers,  ///< So small that 256 rounds of a matrix instruction are exact in any accumulator.
  };

  ProbeData(const Row& row, int chains, Kind kind, std::uint64_t seed);

  [[nodiscard]] const Bytes& inputs() const { return inputs_; }
  [[nodiscard]] const Bytes& start() const { return start_; }

  /// What is wrong with the first chains' accumulators after `rounds` instructions each, if
  /// anything.
  [[nodiscard]] std::string check(std::span<const std::uint8_t> results, std::int64_t rounds) const;

 private:
  struct Expected {
    double value;
    double tolerance;
  };

  void make_product(std::uint64_t seed);
  void make_addends(std::uint64_t seed);
  [[nodiscard]] Expected after_products(double start, const Slot& slot, std::int64_t rounds) const;
  [[nodiscard]] Expected after_squarings(double start, const Slot& slot, std::int64_t rounds) const;

  const Row* row_;
  Kind kind_;
  double error_per_round_;
  std::vector<Slot> accumulator_;
  Bytes inputs_;
  Bytes start_;
  std::vector<double> start_values_;  // By chain, then by slot.
  std::vector<double> addend_;        // m by n: what each round adds.
  std::vector<double> magnitude_;     // The sum of its terms' magnitudes.
};

}  // namespace matdyno::cuda
