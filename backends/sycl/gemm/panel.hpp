#pragma once

#include "backends/sycl/gemm/job.hpp"

namespace matdyno::intel {

/// How many words along k a panel has.
constexpr int panel_words = 16;

/// Where a panel's words go in local memory.
struct PanelStrides {
  int line, word;
};

/// One work-item's share of a panel of A or B, on its way to local memory. A word is `per_word`
/// neighbours along k. The share is runs of four words, which lie along k or across it, whichever
/// way the operand does.
///
/// Only a whole, aligned panel is fetched ahead. The others are copied by a small loop, because the
/// addresses and bounds of an unrolled one would push the sums out of the registers.
template <Type type, int lines, int per_word, int items, PanelStrides strides>
class PanelShare {
 public:
  using Stored = StoredOf<type>;
  using Word = Run<Stored, per_word>;
  static constexpr int depth = panel_words * per_word;

  PanelShare(const Operand<type>& operand, std::int64_t matrix, int first_line, int item)
      : operand_(operand),
        lines_left_(operand.lines - first_line),
        item_(item),
        first_(operand.data + matrix * operand.stride + offset_of(first_line, 0)) {}

  void fetch(int first_k) {
    if (!is_whole(first_k)) return;
    const auto [line, word] = place_of(item_);
    const Stored* from = first_ + offset_of(line, first_k + word * per_word);
#pragma unroll
    for (int run = 0; run < runs; ++run) {
      if (operand_.k_major) {
        read_along(from + run * lines_at_once * operand_.leading, words_[run]);
      } else {
        read_across(from + run * words_at_once * per_word * operand_.leading, words_[run]);
      }
    }
  }

  /// Stores `convert(word)` for each word of the panel that was fetched last.
  void stash(int first_k, auto* panel, auto convert) const {
    if (!is_whole(first_k)) return copy_edge(first_k, panel, convert);
    auto* to = panel + index_of(place_of(item_));
    // Within each branch the places differ by constants, so that neighbours become one store.
    const auto put = [&](int run_stride, int word_stride) {
#pragma unroll
      for (int i = 0; i < runs * run_words; ++i) {
        to[i / run_words * run_stride + i % run_words * word_stride] =
            convert(words_[i / run_words][i % run_words]);
      }
    };
    if (operand_.k_major) return put(lines_at_once * strides.line, strides.word);
    put(words_at_once * strides.word, strides.line);
  }

 private:
  static constexpr int run_words = 4;
  static constexpr int runs = lines * panel_words / run_words / items;
  /// What one run of every work-item covers.
  static constexpr int lines_at_once = lines / runs;
  static constexpr int words_at_once = panel_words / runs;
  static_assert(runs * items * run_words == lines * panel_words);

  struct Place {
    int line, word;
  };

  /// A GPU loads a vector from any multiple of four bytes.
  template <int count>
  struct alignas(std::max<std::size_t>(4, sizeof(Stored))) Vector {
    Stored at[count];
  };

  [[nodiscard]] bool is_whole(int first_k) const {
    return operand_.is_aligned && lines_left_ >= lines && operand_.k - first_k >= depth;
  }

  [[nodiscard]] Place place_of(unsigned run) const {
    const unsigned first = run * run_words;
    return operand_.k_major ? Place(first / panel_words, first % panel_words)
                            : Place(first % lines, first / lines);
  }

  static int index_of(Place place) { return place.line * strides.line + place.word * strides.word; }

  [[nodiscard]] std::int64_t offset_of(std::int64_t line, std::int64_t k) const {
    return operand_.k_major ? line * operand_.leading + k : k * operand_.leading + line;
  }

  static void read_along(const Stored* from, Word (&words)[run_words]) {
    const auto along = *reinterpret_cast<const Vector<run_words * per_word>*>(from);
#pragma unroll
    for (int i = 0; i < run_words * per_word; ++i)
      words[i / per_word].at[i % per_word] = along.at[i];
  }

  void read_across(const Stored* from, Word (&words)[run_words]) const {
#pragma unroll
    for (int part = 0; part < per_word; ++part) {
      const auto across =
          *reinterpret_cast<const Vector<run_words>*>(from + part * operand_.leading);
#pragma unroll
      for (int i = 0; i < run_words; ++i) words[i].at[part] = across.at[i];
    }
  }

  /// Neighbouring work-items take neighbouring words. What is outside the operand becomes zeros.
  void copy_edge(int first_k, auto* panel, auto convert) const {
#pragma nounroll
    for (unsigned index = item_; index < lines * panel_words; index += items) {
      const Place place = operand_.k_major ? Place(index / panel_words, index % panel_words)
                                           : Place(index % lines, index / lines);
      Word word;
#pragma unroll
      for (int part = 0; part < per_word; ++part) {
        const int step = place.word * per_word + part;
        const bool is_inside = place.line < lines_left_ && step < operand_.k - first_k;
        word.at[part] = is_inside ? first_[offset_of(place.line, first_k + step)] : 0;
      }
      panel[index_of(place)] = convert(word);
    }
  }

  const Operand<type>& operand_;
  int lines_left_;
  int item_;
  const Stored* first_;
  Word words_[runs][run_words];
};

/// The main loop of both kernels. Local memory has two stages, so that one barrier serves each
/// panel, and the next panel is on its way while this one is multiplied.
template <class A, class B>
void for_each_panel(sycl::nd_item<2> item, int k, A a, B b, const auto& stages, auto convert,
                    auto multiply) {
  const int panels = (k - 1) / A::depth + 1;
  for (int panel = 0; panel < panels; ++panel) {
    a.fetch(panel * A::depth);
    b.fetch(panel * A::depth);
    if (panel > 0) multiply(stages[(panel - 1) & 1]);
    a.stash(panel * A::depth, stages[panel & 1].a, convert);
    b.stash(panel * A::depth, stages[panel & 1].b, convert);
    sycl::group_barrier(item.get_group());
  }
  multiply(stages[(panels - 1) & 1]);
}

}  // namespace matdyno::intel
