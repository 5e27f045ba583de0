#include "store/embedded/table/sorted_keys.h"

#include <algorithm>
#include <utility>

namespace orderbase::embedded {

void SortedKeys::add(std::string_view key) {
  const std::scoped_lock lock(added_mutex_);
  added_.push_back(key);
}

SortedKeys::List SortedKeys::take_added() {
  const std::scoped_lock lock(added_mutex_);
  return std::exchange(added_, {});
}

std::shared_ptr<const SortedKeys::List> SortedKeys::sorted(Stamp stamp) {
  const std::scoped_lock lock(sorted_mutex_);
  if (sorted_up_to_ >= stamp) return sorted_;
  sorted_up_to_ = stamp;
  List added = take_added();
  if (added.empty()) return sorted_;
  std::ranges::sort(added);

  // Each comparison is a cache miss, and the new keys are usually few, so each is searched for.
  List all;
  all.reserve(sorted_->size() + added.size());
  auto rest = sorted_->begin();
  for (const std::string_view key : added) {
    const auto place = std::lower_bound(rest, sorted_->end(), key);
    all.insert(all.end(), std::exchange(rest, place), place);
    all.push_back(key);
  }
  all.insert(all.end(), rest, sorted_->end());
  sorted_ = std::make_shared<const List>(std::move(all));
  return sorted_;
}

}  // namespace orderbase::embedded
