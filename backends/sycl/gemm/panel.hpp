#pragma once

#include "backends/sycl/gemm/job.hpp"

namespace matdyno::intel {

/// How many words along k a panel has.
constexpr int panel_words = 16;

/// One work-item's share of a panel of A or B, on its way from memory to local memory. A word is
/// `per_word` neighbours along k. The share is runs of four words, which lie along k or across it,
/// whichever way the operand does. What is outside the operand becomes zeros.
template <Type type, int lines, int per_word, int items>
class PanelShare {
 public:
  using Stored = StoredOf<type>;
  using Word = Run<Stored, per_word>;

  PanelShare(const Operand<type>& operand, std::int64_t matrix, int first_line, int item)
      : operand_(operand),
        lines_left_(operand.lines - first_line),
        item_(item),
        first_(operand.data + matrix * operand.stride +
               first_line * (operand.k_major ? operand.leading : 1)) {}

  void fetch(int first_k) {
#pragma unroll
    for (int run = 0; run < runs; ++run) {
      const auto [line, word] = place_of(run);
      const int step = word * per_word;
      const int steps_left = operand_.k - first_k - step;
      const std::int64_t k = std::int64_t{first_k} + step;
      if (operand_.k_major) {
        const auto along = read<run_words * per_word>(line * operand_.leading + k,
                                                      line < lines_left_ ? steps_left : 0);
#pragma unroll
        for (int i = 0; i < run_words * per_word; ++i)
          words_[run][i / per_word].at[i % per_word] = along.at[i];
        continue;
      }
#pragma unroll
      for (int part = 0; part < per_word; ++part) {
        const auto across = read<run_words>((k + part) * operand_.leading + line,
                                            part < steps_left ? lines_left_ - line : 0);
#pragma unroll
        for (int i = 0; i < run_words; ++i) words_[run][i].at[part] = across.at[i];
      }
    }
  }

  /// Calls `put(line, word, value)` for each word. With two loops, the places of a run differ by
  /// constants, and the compiler can join stores that are neighbours.
  void hand_over(auto put) const {
#pragma unroll
    for (int run = 0; run < runs; ++run) {
      const auto [line, word] = place_of(run);
      if (operand_.k_major) {
#pragma unroll
        for (int i = 0; i < run_words; ++i) put(line, word + i, words_[run][i]);
      } else {
#pragma unroll
        for (int i = 0; i < run_words; ++i) put(line + i, word, words_[run][i]);
      }
    }
  }

 private:
  static constexpr int run_words = 4;
  static constexpr int runs = lines * panel_words / run_words / items;
  static_assert(runs * items * run_words == lines * panel_words);

  struct Place {
    int line, word;
  };

  [[nodiscard]] Place place_of(int run) const {
    const int first = (run * items + item_) * run_words;
    return operand_.k_major ? Place{first / panel_words, first % panel_words}
                            : Place{first % lines, first / lines};
  }

  template <int count>
  [[nodiscard]] Run<Stored, count> read(std::int64_t offset, int inside) const {
    if (operand_.is_aligned && inside >= count)
      return *reinterpret_cast<const Run<Stored, count>*>(first_ + offset);
    Run<Stored, count> run;
#pragma unroll
    for (int i = 0; i < count; ++i) run.at[i] = i < inside ? first_[offset + i] : 0;
    return run;
  }

  const Operand<type>& operand_;
  int lines_left_;
  int item_;
  const Stored* first_;
  Word words_[runs][run_words];
};

/// The main loop of both kernels. Local memory has two stages, so that one barrier serves each
/// panel, and the next panel is on its way while this one is multiplied.
template <int depth>
void for_each_panel(sycl::nd_item<2> item, int k, auto fetch, auto stash, auto multiply) {
  const int panels = (k - 1) / depth + 1;
  fetch(0);
  for (int panel = 0; panel < panels; ++panel) {
    stash(panel % 2);
    sycl::group_barrier(item.get_group());
    if (panel + 1 < panels) fetch((panel + 1) * depth);
    multiply(panel % 2);
  }
}

}  // namespace matdyno::intel
