#include "store/embedded/tail.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <random>

namespace orderbase::embedded {
namespace {

constexpr std::size_t kBytesPerBucket = 128;
constexpr std::size_t kMaxBlockBytes = std::size_t{2} << 20;

// The bytes that were allocated with a header, just after it.
template <typename Header>
std::string_view bytes_after(const Header& header) {
  return {reinterpret_cast<const char*>(&header + 1), header.size};
}

std::uint64_t sort_prefix(std::string_view key) {
  std::uint64_t prefix = 0;
  for (std::size_t i = 0; i < sizeof prefix; ++i) {
    prefix = prefix << 8 | (i < key.size() ? static_cast<std::uint8_t>(key[i]) : 0);
  }
  return prefix;
}

}  // namespace

struct Tail::Change {
  const Change* older;
  Stamp stamp;
  std::uint32_t size;
  bool replaces;
};

struct Tail::Key {
  Key* next_in_bucket;
  std::atomic<const Change*> newest;
  std::uint32_t size;
  Table table;
};

Tail::Tail(std::size_t expected_bytes)
    : seed_(std::random_device()()),
      bucket_count_(std::bit_ceil(expected_bytes / kBytesPerBucket)),
      buckets_(bucket_count_),
      marks_(bucket_count_),
      block_bytes_(std::min(expected_bytes, kMaxBlockBytes)),
      used_bytes_(bucket_count_ * (sizeof(void*) + sizeof(std::uint16_t))) {}

void Tail::add(Table table, std::string_view key, std::string_view bytes, bool replaces,
               Stamp stamp) {
  const std::uint64_t hash = hash_in(table, key);
  const std::size_t bucket = hash & (bucket_count_ - 1);
  const auto mark = static_cast<std::uint16_t>(1U << (hash >> 60));
  Key* holder = (marks_[bucket] & mark) != 0 ? find(bucket, table, key) : nullptr;
  marks_[bucket] |= mark;
  if (holder == nullptr) holder = insert(bucket, table, key);
  auto* change = allocate<Change>(bytes);
  change->older = holder->newest.load(std::memory_order_relaxed);
  change->stamp = stamp;
  change->replaces = replaces;
  holder->newest.store(change, std::memory_order_release);
  undo_.push_back(holder);
}

void Tail::prefetch(Table table, std::string_view key) const {
  const std::size_t bucket = hash_in(table, key) & (bucket_count_ - 1);
  __builtin_prefetch(&marks_[bucket]);
  __builtin_prefetch(&buckets_[bucket]);
}

Tail::Value Tail::read(Table table, std::string_view key, Stamp stamp) const {
  const Key* holder = find(hash_in(table, key) & (bucket_count_ - 1), table, key);
  return holder == nullptr ? Value() : value_of(*holder, stamp);
}

void Tail::roll_back(std::size_t savepoint) {
  for (; undo_.size() > savepoint; undo_.pop_back()) {
    std::atomic<const Change*>& newest = undo_.back()->newest;
    newest.store(newest.load(std::memory_order_relaxed)->older, std::memory_order_release);
  }
}

void Tail::for_each_sorted(Table table,
                           const std::function<void(std::string_view, const Value&)>& visit) const {
  std::vector<SortableKey> sorted = keys_.at(static_cast<std::size_t>(table));
  std::ranges::sort(sorted, [](const SortableKey& left, const SortableKey& right) {
    if (left.prefix != right.prefix) return left.prefix < right.prefix;
    return bytes_after(*left.key) < bytes_after(*right.key);
  });
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    constexpr std::size_t kAhead = 8;  // sorted keys are scattered in memory
    if (i + 2 * kAhead < sorted.size()) {
      __builtin_prefetch(sorted[i + 2 * kAhead].key);
      __builtin_prefetch(sorted[i + kAhead].key->newest.load(std::memory_order_relaxed));
    }
    const Key& key = *sorted[i].key;
    const Value value = value_of(key, std::numeric_limits<Stamp>::max());
    if (value.replaces || !value.bytes.empty()) visit(bytes_after(key), value);
  }
}

Tail::Value Tail::value_of(const Key& key, Stamp stamp) {
  const Change* newest = key.newest.load(std::memory_order_acquire);
  while (newest != nullptr && newest->stamp > stamp) newest = newest->older;

  // The changes are linked from the newest, so the value is filled from its end.
  Value value;
  std::size_t size = 0;
  for (const Change* change = newest; change != nullptr && !value.replaces;
       change = change->older) {
    size += change->size;
    value.replaces = change->replaces;
  }
  value.bytes.resize(size);
  for (const Change* change = newest; size > 0; change = change->older) {
    size -= change->size;
    bytes_after(*change).copy(&value.bytes[size], change->size);
  }
  return value;
}

std::uint64_t Tail::hash_in(Table table, std::string_view key) const {
  return hash_of(key, seed_ + static_cast<std::uint8_t>(table));
}

Tail::Key* Tail::find(std::size_t bucket, Table table, std::string_view key) const {
  Key* candidate = buckets_[bucket].load(std::memory_order_acquire);
  while (candidate != nullptr && (candidate->table != table || bytes_after(*candidate) != key)) {
    candidate = candidate->next_in_bucket;
  }
  return candidate;
}

Tail::Key* Tail::insert(std::size_t bucket, Table table, std::string_view key) {
  auto* holder = allocate<Key>(key);
  holder->next_in_bucket = buckets_[bucket].load(std::memory_order_relaxed);
  holder->table = table;
  buckets_[bucket].store(holder, std::memory_order_release);
  if (const auto index = static_cast<std::size_t>(table); index < kStoredTables) {
    keys_[index].push_back({sort_prefix(key), holder});
    used_bytes_ += 2 * sizeof(SortableKey);  // here, and in the copy that is sorted
  }
  return holder;
}

template <typename Header>
Header* Tail::allocate(std::string_view trailing_bytes) {
  constexpr std::size_t kAlign = alignof(Header);
  const std::size_t size = (sizeof(Header) + trailing_bytes.size() + kAlign - 1) / kAlign * kAlign;
  if (size > free_bytes_) {
    free_bytes_ = std::max(size, block_bytes_);
    free_ = &blocks_.emplace_back(free_bytes_)[0];
  }
  auto* header = new (free_) Header();
  header->size = trailing_bytes.size();
  trailing_bytes.copy(free_ + sizeof(Header), trailing_bytes.size());
  free_ += size;
  free_bytes_ -= size;
  used_bytes_ += size;
  return header;
}

}  // namespace orderbase::embedded
