#include "backends/cuda/mem/model.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace matdyno::cuda::mem {
namespace {

constexpr int fragment_rows = 16;
constexpr int chunk_bytes = 16;

// The eight rows of a matrix start in 8 / ways different groups of four banks.
int fragment_pitch(int ways) {
  if (!std::has_single_bit(static_cast<unsigned>(ways))) {
    throw Unsupported("a stride gives conflicts of 1, 2, 4 or 8 ways");
  }
  return ways == 1 ? 48 : 16 * ways;
}

// The banks serve together as many lanes as fill one row of them. Of each such group, `ways` lanes
// at a time get the same banks in different rows.
int lane_offset(const Row& row, int ways, int lane) {
  if (row.kind == Kind::load_fragment) return 0;
  const int together = bank_row_bytes / row.width();
  const int member = lane % together;
  const int bank_row = lane / together * ways + member % ways;
  return bank_row * bank_row_bytes + member / ways * row.width();
}

}  // namespace

gpu::mem::AccessPattern pattern_of(const Row& row, int ways) {
  gpu::mem::AccessPattern pattern{
      .lanes = lanes,
      .registers = row.registers(),
      .is_store = row.is_store(),
      .tile_bytes = lanes * bank_row_bytes,
      .lane_offset = [&row, ways](int lane) { return lane_offset(row, ways, lane); }};
  if (row.is_matrix()) {
    pattern.half_offset = [&row, ways](int lane, int reg, int half) {
      const int major = lane / 4;
      const int minor = lane % 4 * 2 + half;
      return row.transposes() ? lane_offset(row, ways, 8 * reg + minor) + 2 * major
                              : lane_offset(row, ways, 8 * reg + major) + 2 * minor;
    };
  } else if (row.kind == Kind::load_fragment) {
    // PTX keeps a fragment's order to itself. All its words are the same link, so any order does.
    const int pitch = fragment_pitch(ways);
    pattern.links = row.registers();
    pattern.stride = pitch / 2;
    pattern.half_offset = [pitch](int lane, int reg, int half) {
      const int word = reg * lanes + lane;
      return word % fragment_rows * pitch + word / fragment_rows * 4 + 2 * half;
    };
  }
  return pattern;
}

CopyModel::CopyModel(const Row& row, AccessShape shape)
    : row_(row),
      slots_(shape.ilp * shape.warps),
      rounds_per_lap_(std::bit_floor(ring_bytes / image_bytes())) {}

void CopyModel::apply(std::int64_t rounds, std::span<std::uint32_t> image,
                      std::span<std::uint32_t> ring) const {
  const std::size_t box_lines = row_.bytes / box_line_bytes;
  const std::int64_t lasting = row_.is_store() ? rounds_per_lap_ : 1;
  for (std::int64_t round = std::max<std::int64_t>(rounds - lasting, 0); round < rounds; ++round) {
    for (std::size_t at = 0; at < image_bytes(); at += chunk_bytes) {
      const std::size_t piece = round % rounds_per_lap_ * slots_ + at / row_.bytes;
      std::size_t in_ring = piece * row_.bytes + at % row_.bytes;
      if (row_.is_tensor()) {
        const std::size_t line = at % row_.bytes / box_line_bytes;
        const std::size_t swizzled = at % box_line_bytes ^ line % 8 * chunk_bytes;
        in_ring = (piece / boxes_across * box_lines + line) * tensor_pitch +
                  piece % boxes_across * box_line_bytes + swizzled;
      }
      std::uint32_t* shared = &image[at / 4];
      std::uint32_t* global = &ring[in_ring / 4];
      std::memcpy(row_.is_store() ? global : shared, row_.is_store() ? shared : global,
                  chunk_bytes);
    }
  }
}

}  // namespace matdyno::cuda::mem
