#include "store/embedded/write/account_cache.h"

#include "orders/postings.h"
#include "store/embedded/read/queries.h"

namespace orderbase::embedded {
namespace {

constexpr std::size_t kBytesPerAccount = 128;  // beside its key, in a table that is half empty
// A batch that changes more than this is rolled back by clearing the cache.
constexpr std::size_t kMaxUndoSteps = 4096;

}  // namespace

AccountCache::AccountCache(std::size_t capacity_bytes) : generation_bytes_(capacity_bytes / 2) {}

Decimal AccountCache::available(const StoreView& view, std::string_view party,
                                const std::string& symbol) {
  const std::string& key = key_of(party, symbol);
  if (const auto known = newer_.find(key); known != newer_.end()) return known->second;
  Decimal amount;
  if (const auto known = older_.find(key); known != older_.end()) {
    amount = std::move(known->second);
    older_.erase(known);
  } else {
    amount = read_available(view, party, symbol);
    if (has_applied_) note_for_undo(key, std::nullopt);  // it may include what is rolled back
  }
  insert(key, amount);
  return amount;
}

void AccountCache::apply(const Record& record) {
  has_applied_ = true;
  if (newer_.empty() && older_.empty()) return;
  const auto add = [this](const AccountChange& change) {
    const std::string& key = key_of(change.party, change.symbol);
    Decimal* amount = find(key);
    if (amount == nullptr) return;
    note_for_undo(key, *amount);
    *amount += change.available();
  };
  for_each_change(record.order, record.fixed_before(), record.holds_before(), add);
}

void AccountCache::set_savepoint() {
  has_applied_ = false;
  undo_.clear();
}

void AccountCache::roll_back() {
  if (undo_.size() == kMaxUndoSteps) return clear();
  for (; !undo_.empty(); undo_.pop_back()) {
    auto& [key, before] = undo_.back();
    if (!before) {
      newer_.erase(key);
      older_.erase(key);
    } else if (Decimal* amount = find(key)) {
      *amount = *std::move(before);
    }
  }
}

void AccountCache::clear() {
  newer_ = Generation();
  older_ = Generation();
  newer_bytes_ = 0;
  older_bytes_ = 0;
  undo_.clear();
}

// No name has a zero byte.
const std::string& AccountCache::key_of(std::string_view party, std::string_view symbol) {
  return key_.assign(party).append(1, '\0').append(symbol);
}

Decimal* AccountCache::find(const std::string& key) {
  for (Generation* generation : {&newer_, &older_}) {
    if (const auto known = generation->find(key); known != generation->end()) return &known->second;
  }
  return nullptr;
}

void AccountCache::insert(const std::string& key, Decimal available) {
  if (newer_bytes_ >= generation_bytes_) {
    older_.swap(newer_);
    newer_.clear();
    older_bytes_ = std::exchange(newer_bytes_, 0);
  }
  newer_.emplace(key, std::move(available));
  newer_bytes_ += kBytesPerAccount + key.size();
}

void AccountCache::note_for_undo(const std::string& key, std::optional<Decimal> before) {
  if (undo_.size() < kMaxUndoSteps) undo_.emplace_back(key, std::move(before));
}

}  // namespace orderbase::embedded
