#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace orderbase::backoffice {

// Keeps the first `count` elements of a sort order, in a heap of that size.
template <typename T, typename Precedes>
class TopN {
 public:
  TopN(std::size_t count, Precedes precedes) : count_(count), precedes_(std::move(precedes)) {}

  std::size_t size() const { return heap_.size(); }

  bool would_take(const T& element) const {
    return heap_.size() < count_ || precedes_(element, heap_.front());
  }

  // Requires would_take(element).
  void take(T element) {
    heap_.push_back(std::move(element));
    std::ranges::push_heap(heap_, precedes_);
    if (heap_.size() <= count_) return;
    std::ranges::pop_heap(heap_, precedes_);
    heap_.pop_back();
  }

  std::vector<T> sorted() && {
    std::ranges::sort_heap(heap_, precedes_);
    return std::move(heap_);
  }

 private:
  std::size_t count_;
  Precedes precedes_;
  std::vector<T> heap_;  // with the last of them on top
};

}  // namespace orderbase::backoffice
