#pragma once

// The separable kernel's first step: down the columns of a tile, into shared memory. Planes lie
// along the geometry's outer axis and rows along the middle one, in 2D too.

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "backends/gpu/pool/rows.cuh"
#include "backends/gpu/pool/runs.cuh"
#include "backends/gpu/pool/walks.cuh"

namespace matdyno::gpu {

/// With flat access, the lanes in shared memory are the rows of a run and not channels, so that the
/// second step works on vectors too. A gap after every eighth cell spreads them over the banks.
__device__ inline std::uint32_t flat_cell(std::uint32_t element) { return element + element / 8; }

/// The calling block's part of the output.
struct OutputTile {
  std::uint32_t image;
  int plane, top, left, channel;
  int first_column, columns;  ///< Those of the input that its windows cover.
  int first_element;          ///< Of a row of the input, where the first pack starts.

  __device__ OutputTile(const PoolArgs& args, int lanes) : image(blockIdx.x) {
    const Tiles& tiles = args.tiles;
    const AxisGeometry& inner = args.geometry.inner;
    const int width = tiles.runs.value() * run_length;
    channel = tiles.slices.take_digit(image) * tiles.channels;
    left = tiles.across.take_digit(image) * width;
    top = tiles.down.take_digit(image) * tiles.height;
    plane = tiles.planes.take_digit(image);
    first_column = std::max(inner.start(left), 0);
    columns = std::min(inner.start(left + width - 1) + inner.window, inner.size) - first_column;
    first_element = (first_column * args.geometry.channels + channel) & -lanes;
  }
};

/// One thread's turn at the columns: a pack of each row of a run.
struct ColumnRun {
  std::uint32_t row, pack;  ///< In shared memory.
  std::uint32_t element;    ///< Of a row of the input.
  bool is_inside;

  __device__ ColumnRun(const PoolArgs& args, const OutputTile& tile, int turn, int lanes, bool flat)
      : row(turn) {
    const PoolGeometry& g = args.geometry;
    pack = args.tiles.row_packs.take_digit(row);
    row *= run_length;
    std::uint32_t column = flat ? 0 : pack;
    const int within = (flat ? pack : args.tiles.contiguous_packs.take_digit(column)) * lanes;
    element = tile.first_element + column * g.channels + within;
    is_inside = element < (tile.first_column + tile.columns) * args.input.inner &&
                (flat || tile.channel + within < g.channels) &&
                tile.top + static_cast<int>(row) < g.middle.outputs;
  }
};

template <class Staged, bool flat, class Partial>
__device__ void stage(const Partial (&results)[run_length], const ColumnRun& run, int row_packs,
                      bool follows_a_plane, typename Staged::Cell* shared) {
  constexpr int lanes = Partial::Pack::lanes;
  constexpr int count = flat ? lanes : run_length;
  Staged staged[count];
#pragma unroll
  for (int i = 0; i < count; ++i) {
    if constexpr (flat) {
      staged[i] = Staged::across(results, i);
    } else {
      staged[i] = results[i];
    }
  }
  auto* first = shared + (flat ? flat_cell((run.row / run_length * row_packs + run.pack) * lanes)
                               : run.row * row_packs + run.pack);
  const int step = flat ? 1 : row_packs;
  if (follows_a_plane) {
#pragma unroll
    for (int i = 0; i < count; ++i) staged[i] = staged[i].with(Staged::load(first + i * step));
  }
#pragma unroll
  for (int i = 0; i < count; ++i) staged[i].store(first + i * step);
}

/// Returns the sign bits of the taps.
template <class Partial, class Staged, PoolAccess access>
__device__ std::uint32_t reduce_columns(const PoolArgs& args, const OutputTile& tile,
                                        typename Staged::Cell* shared) {
  using Pack = typename Partial::Pack;
  using Rows =
      std::conditional_t<access == PoolAccess::shifted, ShiftedRows<Pack>, AlignedRows<Pack>>;
  const PoolGeometry& g = args.geometry;
  const Taps planes = Unrolled<true>::taps(g.outer, tile.plane);
  const std::uint64_t start = args.input.element(tile.image, planes.first, 0, 0, 0);
  const auto* first = static_cast<const typename Pack::Stored*>(args.operands.input) + start;
  const auto row_stride = static_cast<std::uint32_t>(args.input.middle);
  const auto is_row = [&](std::uint32_t row) { return row < static_cast<unsigned>(g.middle.size); };
  const int row_packs = args.tiles.row_packs.value();
  const int turns = args.tiles.height / run_length * row_packs;

  ColumnRun run(args, tile, threadIdx.x, Pack::lanes, is_flat(access));
  if (blockIdx.x < args.early_blocks && run.is_inside) {
#pragma unroll
    for (int i = 0; i < 2 * run_length; ++i) {
      const int row = (tile.top + run.row) * g.middle.stride + i;
      if (is_row(row) && i < run_length * g.middle.stride)
        prefetch_line(first + row * row_stride + run.element);
    }
  }
  wait_before(first);

  const Rows rows(args, start);
  std::uint32_t bits = 0;
#pragma unroll 1
  for (int turn = threadIdx.x; turn < turns;) {
#pragma unroll 1
    for (int plane = 0; run.is_inside && plane < planes.count; ++plane) {
      const std::uint32_t element =
          run.element + plane * static_cast<std::uint32_t>(args.input.outer);
      const auto load = [&](int row, bool is_wanted) {
        if constexpr (Partial::op == PoolOp::max) {
          // A tap's neighbour in the window changes no maximum, and unlike -inf it adds no sign.
          const int inside = std::min(std::max(is_wanted ? row : row - 1, 0), g.middle.size - 1);
          return rows.load(element + inside * row_stride, true);
        } else {
          return rows.load(element + row * row_stride, is_wanted && is_row(row));
        }
      };
      const auto widen_tap = [&](const auto& loaded) {
        const Pack tap = Rows::pack_of(loaded);
        if constexpr (Partial::op == PoolOp::max) bits |= bits_of(tap);
        return Partial::of(tap);
      };
      Partial results[run_length];
      reduce_run(g.middle, tile.top + run.row, 1, shares_taps(g.middle), load, widen_tap, results);
      stage<Staged, is_flat(access)>(results, run, row_packs, plane > 0, shared);
    }
    turn += blockDim.x;
    if (turn < turns) run = ColumnRun(args, tile, turn, Pack::lanes, is_flat(access));
  }
  return bits & Maximum<Pack>::signs;
}

}  // namespace matdyno::gpu
