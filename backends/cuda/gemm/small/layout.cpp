#include "ops/gemm/problem/layout.hpp"

#include <algorithm>
#include <cstdint>

#include "backends/cuda/gemm/small/plan.hpp"
#include "backends/cuda/gemm/streaming/chunk.hpp"

// Where a block's operands and sums lie in shared memory.
namespace matdyno::cuda::small {
namespace {

/// Gives out shared memory. Reads may run past the end of a region into the next.
class Room {
 public:
  std::uint32_t take(std::int64_t bytes, std::int64_t overrun) {
    const std::int64_t offset = taken_;
    taken_ += round_up(bytes, vector_bytes);
    end_ = std::max(end_, taken_ + overrun);
    return static_cast<std::uint32_t>(offset);
  }

  [[nodiscard]] int bytes() const { return static_cast<int>(end_); }

 private:
  std::int64_t taken_ = 0, end_ = 0;
};

/// A larger square saves reads, unless too much of it lies past the edges.
int side_of_squares(Type input, const Plan& plan) {
  if (input == Type::fp32) return 4;
  const auto squares = [&](int side) {
    return ceil_div(plan.tile_m, side) * ceil_div(plan.tile_n, side);
  };
  return has_large_squares(size_of(input)) && 2 * squares(32) < squares(16) ? 32 : 16;
}

/// Leaves a spare chunk for an unaligned line. An odd number of the pieces that are read from each
/// line at once spreads the lines over the banks.
int pitch_for(int chunks, Type input, bool k_major) {
  const int piece = input == Type::fp64 || (input == Type::tf32 && !k_major) ? 2 : 1;
  return static_cast<int>(ceil_div(chunks + 1, piece) | 1) * piece * vector_bytes;
}

/// Of a tile's `rows`, squares read `rows_read`.
Operand operand_of(const GemmProblem& p, const Plan& plan, const void* data, const Matrix& matrix,
                   int rows, int rows_read, Room& room) {
  const int size = matrix.element_bytes;
  const bool k_major = matrix.k_major;
  const auto k = static_cast<int>(round_up(p.k, step_of_k(p.input)));
  const int lines = k_major ? rows : k;
  const auto chunks = static_cast<int>(ceil_div((k_major ? k : rows) * size, vector_bytes));
  const std::uint32_t pitch = pitch_for(chunks, p.input, k_major);
  const std::uint32_t row_step = k_major ? pitch : size;
  const bool aligned = streaming::is_aligned(data, matrix);
  const MatrixExtent extent{matrix.outer, matrix.inner, matrix.line_stride, matrix.layers,
                            matrix.layer_stride};
  const bool is_dense = plan.tile_m == p.m && plan.tile_n == p.n &&
                        4 * matrix.layer_stride <= 5 * matrix.inner * matrix.outer;
  return {
      .data = static_cast<const unsigned char*>(data),
      .span = extent.span() * size,
      .matrix_stride = static_cast<std::uint64_t>(matrix.layer_stride * size),
      .line_stride = static_cast<std::uint32_t>(matrix.line_stride * size),
      .k_major = k_major,
      .aligned = aligned,
      .whole = aligned && matrix.inner * size % vector_bytes == 0,
      .dense_bytes = is_dense ? static_cast<int>(plan.matrices * matrix.layer_stride * size) : 0,
      .lines = Divisor(lines),
      .chunks = Divisor(aligned ? chunks : chunks + 1),
      .offset = room.take(plan.matrices * lines * pitch, (rows_read - rows) * row_step),
      .pitch = pitch,
      .matrix_pitch = lines * pitch,
      .row_step = row_step,
      .k_step = k_major ? size : pitch};
}

/// The first number from `least` on that leaves the same remainder as `like`.
int congruent(int least, std::int64_t like, int modulus) {
  return least + static_cast<int>((like % modulus - least % modulus + modulus) % modulus);
}

Output output_of(const GemmProblem& p, const Plan& plan, const GemmOperands& operands, Room& room) {
  const int width = vector_bytes / size_of(p.output);
  const auto is_dense = [&](std::int64_t ld, std::int64_t stride) {
    return ld == plan.tile_n && (plan.matrices == 1 || stride == p.m * p.n);
  };
  // Rows of whole chunks lose nothing by leaving one by one, and can then be padded.
  const bool is_one_run = p.n % width != 0 && is_dense(p.ldd, p.stride_d) &&
                          (p.beta == 0 || is_dense(p.ldc, p.stride_c));
  int pitch = congruent(plan.tile_n, p.ldd, width);
  if (pitch % 16 == 0) pitch += 8;
  const int matrix_pitch = congruent(plan.tile_m * pitch, p.stride_d, width);
  const int length = plan.tile_n * (is_one_run ? plan.matrices * plan.tile_m : 1);
  const Matrix d{size_of(p.output), false, p.n, p.m, p.batch, p.ldd, p.stride_d};
  const int most_lead = streaming::is_aligned(operands.d, d) ? 0 : width - 1;
  const int sum_bytes = p.input == Type::fp64 ? 8 : 4;
  return {.c = p.beta == 0 ? nullptr : operands.c,
          .d = operands.d,
          .stride_c = static_cast<std::uint64_t>(p.stride_c),
          .stride_d = static_cast<std::uint64_t>(p.stride_d),
          .ldc = static_cast<std::uint32_t>(p.ldc),
          .ldd = static_cast<std::uint32_t>(p.ldd),
          .alpha = p.alpha,
          .beta = p.beta,
          .type = p.output,
          .is_one_run = is_one_run,
          .runs = Divisor(is_one_run ? 1 : plan.tile_m),
          .chunks = Divisor(static_cast<int>(ceil_div(most_lead + length, width))),
          .offset = room.take((plan.matrices * matrix_pitch + 2 * width) * sum_bytes, 0),
          .pitch = pitch,
          .matrix_pitch = matrix_pitch};
}

}  // namespace

streaming::Launch<Args> launch_of(const GemmProblem& p, const Plan& plan,
                                  const GemmOperands& operands, void* /*workspace*/) {
  const int side = side_of_squares(p.input, plan);
  const int height = p.input == Type::fp32 ? 2 * side : side;
  const auto squares_m = static_cast<int>(ceil_div(plan.tile_m, height));
  const auto squares_n = static_cast<int>(ceil_div(plan.tile_n, side));
  Room room;
  const Args args{
      .a = operand_of(p, plan, operands.a, matrix_a(p), plan.tile_m, squares_m * height, room),
      .b = operand_of(p, plan, operands.b, matrix_b(p), plan.tile_n, squares_n * side, room),
      .out = output_of(p, plan, operands, room),
      .m = static_cast<int>(p.m),
      .n = static_cast<int>(p.n),
      .k = static_cast<int>(p.k),
      .batch = static_cast<int>(p.batch),
      .tile_m = plan.tile_m,
      .tile_n = plan.tile_n,
      .matrices = plan.matrices,
      .tiles_m = static_cast<unsigned>(ceil_div(p.m, plan.tile_m)),
      .tiles_n = static_cast<unsigned>(ceil_div(p.n, plan.tile_n)),
      .side = side,
      .squares_m = Divisor(squares_m),
      .squares_n = Divisor(squares_n),
      .wave_blocks = static_cast<unsigned>(plan.wave_blocks)};
  return {.args = args,
          .blocks =
              args.tiles_m * args.tiles_n * static_cast<unsigned>(ceil_div(p.batch, plan.matrices)),
          .threads = plan.threads,
          .shared_bytes = room.bytes()};
}

}  // namespace matdyno::cuda::small
