#include "backends/cpu/pool/team_pool.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "matdyno/error.hpp"

namespace matdyno::cpu {
namespace {

/// Enough tiles for the other threads to take over from a slow one.
constexpr std::int64_t tiles_per_thread = 4;
/// Less work than this is done before another thread could be told of it.
constexpr std::int64_t min_tile_bytes = 16 << 10;
/// An output this large would not stay in a core's own caches anyway.
constexpr std::int64_t min_streamed_bytes = 2 << 20;

constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

PoolRunKernel find_kernel(std::string_view variant) {
  std::vector<std::string> names;
  for (PoolRunKernel& kernel : pool_run_kernels()) {
    if (variant.empty() || kernel.name == variant) return std::move(kernel);
    names.push_back(kernel.name);
  }
  throw InputError("no pooling variant '" + printable(variant) + "' here: use " +
                   join(names, ", "));
}

bool can_stream(const PoolGeometry& geometry, const void* output) {
  constexpr int line_bytes = 64;
  const std::int64_t element_bytes = size_of(geometry.type);
  return geometry.type == Type::fp32 && geometry.channels * element_bytes % line_bytes == 0 &&
         reinterpret_cast<std::uintptr_t>(output) % line_bytes == 0 &&
         geometry.output_elements() * element_bytes >= min_streamed_bytes;
}

/// Cuts rows into runs. A run is valid until the next is asked for.
class RowSplitter {
 public:
  RowSplitter(const PoolGeometry& geometry, bool streams) : g_(geometry), streams_(streams) {}

  PoolRun run_from(std::int64_t image, int outer, int middle, int inner, int inner_end) {
    const std::array window{g_.outer.taps(outer), g_.middle.taps(middle), g_.inner.taps(inner)};
    list_taps({window[0].count, window[1].count, window[2].count});
    const std::int64_t position = g_.position(window[0].first, window[1].first, window[2].first);
    const std::int64_t row = (image * g_.outer.outputs + outer) * g_.middle.outputs + middle;
    const bool is_whole = window[2].count == g_.inner.window;
    return {.taps = taps_,
            .rows = rows_,
            .position = position,
            .input = (image * g_.input_positions() + position) * g_.channels,
            .output = (row * g_.inner.outputs + inner) * g_.channels,
            .count = is_whole ? std::min(inner_end, whole_windows_end()) - inner : 1,
            .divisor = static_cast<float>(g_.divisor(outer, middle, inner)),
            .streams = streams_};
  }

 private:
  [[nodiscard]] int whole_windows_end() const {
    return (g_.inner.size + g_.inner.pad - g_.inner.reach()) / g_.inner.stride + 1;
  }

  /// Whether the window before this one stopped short of the tap.
  static bool is_new(const AxisGeometry& axis, int tap, int count) {
    return (count - 1 - tap) * axis.dilation < axis.stride;
  }

  void list_taps(const std::array<int, 3>& counts) {
    if (std::exchange(counts_, counts) == counts) return;
    taps_.clear();
    rows_.clear();
    for (int outer = 0; outer < counts[0]; ++outer) {
      for (int middle = 0; middle < counts[1]; ++middle) {
        for (int inner = 0; inner < counts[2]; ++inner) {
          taps_.push_back(g_.position(outer * g_.outer.dilation, middle * g_.middle.dilation,
                                      inner * g_.inner.dilation));
          if (inner == 0 && is_new(g_.outer, outer, counts[0]) &&
              is_new(g_.middle, middle, counts[1]) && g_.inner.stride <= g_.inner.window) {
            rows_.push_back(taps_.back());
          }
        }
      }
    }
  }

  const PoolGeometry& g_;
  bool streams_;
  std::array<int, 3> counts_{};
  std::vector<int> taps_;
  std::vector<int> rows_;
};

}  // namespace

TeamPool::TeamPool(const PoolProblem& problem, std::string_view variant, Team& team)
    : geometry_(geometry_of(problem)),
      kernel_(find_kernel(variant)),
      team_(&team),
      outputs_{geometry_.batch, geometry_.outer.outputs, geometry_.middle.outputs,
               geometry_.inner.outputs},
      tile_(outputs_) {
  const std::int64_t wanted = std::min(geometry_.bytes_moved() / min_tile_bytes,
                                       team.size() == 1 ? 1 : tiles_per_thread * team.size());
  for (std::int64_t& extent : tile_) {
    if (tile_count() < wanted) extent = divide_up(extent, divide_up(wanted, tile_count()));
  }
}

std::int64_t TeamPool::tile_count() const {
  std::int64_t count = 1;
  for (std::size_t i = 0; i < tile_.size(); ++i) count *= divide_up(outputs_[i], tile_[i]);
  return count;
}

void TeamPool::run(const PoolOperands& operands) const {
  validate(geometry_, operands);
  const std::int64_t tiles = tile_count();
  if (tiles == 1) return run_tile(operands, 0);
  team_->for_each(tiles, [&](std::int64_t index, int /*member*/) { run_tile(operands, index); });
}

void TeamPool::run_tile(const PoolOperands& operands, std::int64_t index) const {
  Extents begin;
  Extents end;
  for (std::size_t i = tile_.size(); i-- > 0;) {
    const std::int64_t tiles = divide_up(outputs_[i], tile_[i]);
    begin[i] = index % tiles * tile_[i];
    end[i] = std::min(begin[i] + tile_[i], outputs_[i]);
    index /= tiles;
  }
  RowSplitter splitter(geometry_, can_stream(geometry_, operands.output));
  for (std::int64_t image = begin[0]; image < end[0]; ++image) {
    for (int outer = begin[1]; outer < end[1]; ++outer) {
      for (int middle = begin[2]; middle < end[2]; ++middle) {
        for (int inner = begin[3]; inner < end[3];) {
          const PoolRun run = splitter.run_from(image, outer, middle, inner, end[3]);
          kernel_.pool(geometry_, operands, run);
          inner += run.count;
        }
      }
    }
  }
  hwy::FlushStream();
}

}  // namespace matdyno::cpu
