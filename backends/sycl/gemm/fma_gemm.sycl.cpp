// GEMM on the vector engines. A lane keeps columns of sums, and the values of A come from its
// sub-group's other lanes. On an Intel GPU a sub-group shares one register file, so such a
// broadcast is only an operand of the multiply-add, and costs no instruction.

#include "backends/sycl/gemm/panel.hpp"

namespace matdyno::intel {
namespace {

template <Type type, int tile_index>
struct FmaGemm {
  using Sum = SumOf<type>;
  static constexpr GemmTile tile = fma_tiles[tile_index];
  static constexpr int width = sub_group_items;
  static constexpr int rows = tile.rows / fma_sub_groups_down;
  static constexpr int columns = fma_lane_columns;
  static constexpr int sub_groups_across = tile.columns / (columns * width);
  static constexpr int items = fma_sub_groups_down * sub_groups_across * width;

  /// The odd lengths spread a run along k over the banks. With fewer rows than lanes, the spare
  /// lanes read on past A's last row.
  struct Stage {
    Sum a[panel_words][tile.rows + width / 2 + 1];
    Sum b[panel_words][tile.columns + 1];
  };

  GemmJob<type> job;
  sycl::local_accessor<Stage> stages;

  [[sycl::reqd_sub_group_size(width)]] void operator()(sycl::nd_item<2> item) const {
    const sycl::sub_group lanes = item.get_sub_group();
    const int lane = lanes.get_local_linear_id();
    const int first_row = lanes.get_group_linear_id() / sub_groups_across * rows;
    const int first_column =
        lanes.get_group_linear_id() % sub_groups_across * columns * width + lane;
    const Corner corner = job.corner(item);
    PanelShare<type, tile.rows, 1, items> a(job.a, corner.matrix, corner.row, item.get_local_id(1));
    PanelShare<type, tile.columns, 1, items> b(job.b, corner.matrix, corner.column,
                                               item.get_local_id(1));
    Sum sums[rows][columns] = {};

    const auto fetch = [&](int first_k) {
      a.fetch(first_k);
      b.fetch(first_k);
    };
    const auto stash = [&](int index) {
      Stage& stage = stages[index];
      a.hand_over([&](int line, int k, auto word) { stage.a[k][line] = widen<type>(word.at[0]); });
      b.hand_over([&](int line, int k, auto word) { stage.b[k][line] = widen<type>(word.at[0]); });
    };
    const auto multiply = [&](int index) {
      const Stage& stage = stages[index];
#pragma unroll 2
      for (int k = 0; k < panel_words; ++k) {
        add_outer_product(lanes, &stage.a[k][first_row], &stage.b[k][first_column], sums);
      }
    };
    for_each_panel<panel_words>(item, job.a.k, fetch, stash, multiply);

#pragma unroll
    for (int row = 0; row < rows; ++row) {
#pragma unroll
      for (int column = 0; column < columns; ++column)
        job.store(corner, first_row + row, first_column + column * width, sums[row][column]);
    }
  }

  static void add_outer_product(sycl::sub_group lanes, const Sum* a, const Sum* b,
                                Sum (&sums)[rows][columns]) {
    constexpr int held = std::min(rows, width);
#pragma unroll
    for (int first = 0; first < rows; first += held) {
      const Sum own = a[first + lanes.get_local_linear_id()];
#pragma unroll
      for (int row = 0; row < held; ++row) {
        const Sum factor = sycl::group_broadcast(lanes, own, row);
#pragma unroll
        for (int column = 0; column < columns; ++column) {
          Sum& sum = sums[first + row][column];
          sum = multiply_add(factor, b[column * width], sum);
        }
      }
    }
  }
};

template <Type type, int tile>
void launch(Queue& queue, const GemmProblem& problem, const GemmOperands& operands) {
  using Kernel = FmaGemm<type, tile>;
  const GemmJob<type> job(problem, operands, Kernel::tile);
  queue.submit([&](sycl::handler& handler) {
    handler.parallel_for(job.range(Kernel::items), Kernel{job, {2, handler}});
  });
}

}  // namespace

void launch_fma_gemm(Queue& queue, int tile, const GemmProblem& problem,
                     const GemmOperands& operands) {
  using enum Type;
  with_constant<fp64, fp32, fp16, bf16, int8>(problem.input, [&]<Type type> {
    with_constant<0, 1, 2>(tile, [&]<int index> {
      if constexpr (has_fma_kernel(fma_tiles[index], type))
        launch<type, index>(queue, problem, operands);
    });
  });
}

void launch_copy_c_to_d(Queue& queue, const GemmProblem& p, const GemmOperands& operands) {
  with_constant<2, 4, 8>(size_of(p.output), [&]<int bytes> {
    using Element = Run<std::uint16_t, bytes / 2>;
    const auto* c = static_cast<const Element*>(operands.c);
    auto* d = static_cast<Element*>(operands.d);
    queue.parallel_for(
        sycl::range<3>(p.batch, p.m, p.n), [=, ldc = p.ldc, ldd = p.ldd, stride_c = p.stride_c,
                                            stride_d = p.stride_d](sycl::id<3> at) {
          d[at[0] * stride_d + at[1] * ldd + at[2]] = c[at[0] * stride_c + at[1] * ldc + at[2]];
        });
  });
}

}  // namespace matdyno::intel
