#include "backends/cuda/mem/model.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "backends/cuda/mem/mem_arguments.cuh"
#include "core/fill.hpp"

namespace matdyno::cuda::mem {
namespace {

// A prime, so that where a chain ends depends on every iteration and every round.
constexpr int tiles = 7;
constexpr int tile_bytes = lanes * bank_row_bytes;
constexpr int fragment_rows = 16;
constexpr int chunk_bytes = 16;

// The eight rows of a matrix start in 8 / ways different groups of four banks.
int fragment_pitch(int ways) {
  if (!std::has_single_bit(static_cast<unsigned>(ways))) {
    throw Unsupported("a stride gives conflicts of 1, 2, 4 or 8 ways");
  }
  return ways == 1 ? 48 : 16 * ways;
}

}  // namespace

Words random_words(std::size_t bytes, std::uint64_t seed) {
  Words words(bytes / sizeof(std::uint32_t));
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = random_bits(seed, i);
  return words;
}

AccessModel::AccessModel(const Row& row, AccessShape shape, std::uint64_t seed)
    : row_(row),
      shape_(shape),
      image_(random_words(tiles * tile_bytes, seed)),
      lane_values_(random_words((shape.ilp + row.registers()) * bank_row_bytes, seed + 1)) {
  if (row.kind == Kind::load_fragment) pitch_ = fragment_pitch(shape.ways);
  for (int i = 0; i < shape.ilp * lanes; ++i)
    lane_values_[i] = address(i / lanes % tiles, i % lanes);
  if (row.is_store()) return;
  const int links = row.kind == Kind::load_fragment ? row.registers() : 1;
  for (int tile = 0; tile < tiles; ++tile) {
    for (int i = 0; i < lanes * links; ++i) {
      put(image_, tile, i % lanes, i / lanes, address((tile + 1) % tiles, i % lanes));
    }
  }
}

// The banks serve together as many lanes as fill one row of them. Of each such group, `ways` lanes
// at a time get the same banks in different rows.
int AccessModel::lane_offset(int lane) const {
  if (row_.kind == Kind::load_fragment) return 0;
  const int together = bank_row_bytes / row_.width();
  const int member = lane % together;
  const int bank_row = lane / together * shape_.ways + member % shape_.ways;
  return bank_row * bank_row_bytes + member / shape_.ways * row_.width();
}

std::uint32_t AccessModel::address(int tile, int lane) const {
  return image_origin + tile * tile_bytes + lane_offset(lane);
}

int AccessModel::element(int tile, int lane, int reg, int half) const {
  int offset = lane_offset(lane) + 4 * reg + 2 * half;
  if (row_.is_matrix()) {
    const int major = lane / 4;
    const int minor = lane % 4 * 2 + half;
    offset = row_.transposes() ? lane_offset(8 * reg + minor) + 2 * major
                               : lane_offset(8 * reg + major) + 2 * minor;
  } else if (row_.kind == Kind::load_fragment) {
    // PTX keeps a fragment's order to itself. All its words are the same link, so any order does.
    const int word = reg * lanes + lane;
    offset = word % fragment_rows * pitch_ + word / fragment_rows * 4 + 2 * half;
  }
  return (tile * tile_bytes + offset) / 2;
}

void AccessModel::put(Words& image, int tile, int lane, int reg, std::uint32_t value) const {
  for (int half = 0; half < 2; ++half) {
    const int at = element(tile, lane, reg, half);
    const int shift = at % 2 * 16;
    image[at / 2] = (image[at / 2] & ~(0xffffU << shift)) | (value >> 16 * half & 0xffff) << shift;
  }
}

Words AccessModel::registers_after(std::int64_t rounds) const {
  Words registers;
  for (int lane = 0; lane < lanes; ++lane) {
    for (int i = 0; i < shape_.ilp * row_.registers(); ++i) {
      const auto half = [&](int which) {
        const int at =
            element((i / row_.registers() + rounds - 1) % tiles, lane, i % row_.registers(), which);
        return image_[at / 2] >> at % 2 * 16 & 0xffff;
      };
      registers.push_back(half(0) | half(1) << 16);
    }
  }
  return registers;
}

Words AccessModel::image_after(std::int64_t iterations) const {
  Words image = image_;
  for (int tile = 0; row_.is_store() && tile < std::min(shape_.ilp, tiles); ++tile) {
    for (int i = 0; i < lanes * row_.registers(); ++i) {
      put(image, tile, i % lanes, i / lanes,
          lane_values_[shape_.ilp * lanes + i] + (i < lanes ? iterations : 0));
    }
  }
  return image;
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
