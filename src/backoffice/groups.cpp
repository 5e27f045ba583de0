#include "backoffice/groups.h"

#include <algorithm>
#include <utility>

#include "backoffice/rollups.h"

namespace orderbase::backoffice {
namespace {

// Each holds a statement and some pages.
constexpr std::size_t kBytesPerRun = std::size_t{32} << 10;

}  // namespace

bool Groups::Run::step() {
  if (!rows.step()) return false;
  key.replace(prefix_bytes, std::string::npos, rows.bytes(0));
  return true;
}

Aggregate& Groups::operator[](const std::string& key) {
  if (used_bytes_ > memory_bytes_) spill();
  const auto [entry, is_new] = aggregates_.try_emplace(key);
  if (is_new) used_bytes_ += kBytesPerAggregate + key.size();
  return entry->second;
}

void Groups::add_sorted(sql::Statement rows, std::string prefix, Sign sign) {
  Run run{std::move(rows), prefix.size(), sign, std::move(prefix)};
  if (runs_.size() * kBytesPerRun < memory_bytes_) {
    if (run.step()) runs_.push_back(std::move(run));
    return;
  }
  while (run.step()) (*this)[run.key].add(run.rows.bytes(1), sign);
}

// Its rows go when the query's transaction is rolled back.
void Groups::spill() {
  if (!spill_) spill_ = db_.prepare("INSERT INTO spill VALUES (?, ?)");
  for (const auto& [key, aggregate] : aggregates_) spill_->with(key, aggregate.encoded()).run();
  aggregates_.clear();
  used_bytes_ = 0;
}

void Groups::drain(const Visitor& visit) && {
  if (spill_) {
    spill();
    runs_.push_back({db_.prepare("SELECT * FROM spill ORDER BY key"), 0, Sign::kPlus});
    if (!runs_.back().step()) runs_.pop_back();
  }
  using Entry = std::pair<const std::string, Aggregate>;
  std::vector<Entry*> in_memory;  // the first is at the back
  in_memory.reserve(aggregates_.size());
  for (Entry& entry : aggregates_) in_memory.push_back(&entry);
  std::ranges::sort(in_memory, std::greater<>(), &Entry::first);
  std::vector<Run*> heap;
  heap.reserve(runs_.size());
  for (Run& run : runs_) heap.push_back(&run);
  std::ranges::make_heap(heap, std::greater<>(), &Run::key);

  std::string key;
  for (Aggregate fresh; !in_memory.empty() || !heap.empty(); fresh.clear()) {
    const bool is_in_memory =
        heap.empty() || (!in_memory.empty() && in_memory.back()->first <= heap[0]->key);
    key = is_in_memory ? in_memory.back()->first : heap[0]->key;
    Aggregate& aggregate = is_in_memory ? in_memory.back()->second : fresh;
    if (is_in_memory) in_memory.pop_back();
    while (!heap.empty() && heap[0]->key == key) {
      std::ranges::pop_heap(heap, std::greater<>(), &Run::key);
      aggregate.add(heap.back()->rows.bytes(1), heap.back()->sign);
      if (heap.back()->step()) {
        std::ranges::push_heap(heap, std::greater<>(), &Run::key);
      } else {
        heap.pop_back();
      }
    }
    if (aggregate.count != 0 && !visit(key, aggregate)) return;
  }
}

}  // namespace orderbase::backoffice
