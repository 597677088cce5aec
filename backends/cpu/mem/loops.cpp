#include "backends/cpu/mem/loops.hpp"

#include "backends/cpu/features.hpp"

// Every access is volatile: the compiler would otherwise make one pass of many, and call memcpy.

namespace matdyno::cpu {
namespace {

using Word = std::uint64_t;

// Enough sums that the loads never wait for an addition.
constexpr int chains = 8;
constexpr int unrolling = 16;

using Vector128 [[gnu::vector_size(16)]] = Word;
using Vector256 [[gnu::vector_size(32)]] = Word;
using Vector512 [[gnu::vector_size(64)]] = Word;

template <typename Vector>
struct Loops {
  static constexpr int bytes = sizeof(Vector);
  static constexpr int words = bytes / sizeof(Word);

  [[gnu::always_inline]] static Word read(const StreamJob& job, std::int64_t passes) {
    const auto* const first = reinterpret_cast<const volatile Vector*>(job.from);
    const auto* const end = first + job.bytes / bytes;
    Vector sums[chains] = {};
    for (; passes > 0; --passes) {
      for (const auto* from = first; from != end; from += unrolling) {
#pragma GCC unroll 16
        for (int i = 0; i < unrolling; ++i) sums[i % chains] += from[i];
      }
    }
#pragma GCC unroll 16
    for (int i = 1; i < chains; ++i) sums[0] += sums[i];
    const Vector total = sums[0];
    Word sum = 0;
    for (int i = 0; i < words; ++i) sum += total[i];
    return sum;
  }

  [[gnu::always_inline]] static void write(const StreamJob& job, std::int64_t passes) {
    constexpr int kept = 4;
    auto* const first = reinterpret_cast<volatile Vector*>(job.to);
    auto* const end = first + job.bytes / bytes;
    Vector start{};
    for (int i = 0; i < words; ++i) start[i] = job.pattern.word(i);
    for (; passes > 0; --passes) {
      Vector values[kept];
#pragma GCC unroll 16
      for (int i = 0; i < kept; ++i) values[i] = start + i * words * Pattern::step;
      for (auto* to = first; to != end; to += unrolling) {
#pragma GCC unroll 16
        for (int i = 0; i < unrolling; ++i) {
          to[i] = values[i % kept];
          values[i % kept] += kept * words * Pattern::step;
        }
      }
    }
  }

  [[gnu::always_inline]] static void copy(const StreamJob& job, std::int64_t passes) {
    const auto* const first = reinterpret_cast<const volatile Vector*>(job.from);
    const auto* const end = first + job.bytes / bytes;
    for (; passes > 0; --passes) {
      auto* to = reinterpret_cast<volatile Vector*>(job.to);
      for (const auto* from = first; from != end; from += unrolling, to += unrolling) {
#pragma GCC unroll 16
        for (int i = 0; i < unrolling; ++i) to[i] = from[i];
      }
    }
  }

  [[gnu::always_inline]] static Word run(const StreamJob& job, std::int64_t passes) {
    if (job.test == MemoryTest::read) return read(job, passes);
    if (job.test == MemoryTest::write) write(job, passes);
    if (job.test == MemoryTest::copy) copy(job, passes);
    return 0;
  }
};

#ifdef __x86_64__
[[gnu::target("avx512f")]] Word run_avx512(const StreamJob& job, std::int64_t passes) {
  return Loops<Vector512>::run(job, passes);
}

[[gnu::target("avx2")]] Word run_avx2(const StreamJob& job, std::int64_t passes) {
  return Loops<Vector256>::run(job, passes);
}
#endif

}  // namespace

std::uint64_t run_stream(const StreamJob& job, std::int64_t passes) {
#ifdef __x86_64__
  if (has(Feature::avx512)) return run_avx512(job, passes);
  if (has(Feature::avx2)) return run_avx2(job, passes);
#endif
  return Loops<Vector128>::run(job, passes);
}

}  // namespace matdyno::cpu
