#include "store/embedded/table/memtable.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <random>

#include <boost/endian/conversion.hpp>
#include <boost/sort/pdqsort/pdqsort.hpp>

namespace orderbase::embedded {
namespace {

constexpr std::size_t kBytesPerBucket = 128;
constexpr std::size_t kKeysAtOnce = 16;

// The bytes that allocate() placed after a header.
template <typename Header>
std::string_view bytes_after(const Header& header) {
  return {reinterpret_cast<const char*>(&header + 1), header.size};
}

std::array<std::uint64_t, 2> sort_prefix(std::string_view key) {
  std::array<std::uint64_t, 2> prefix{};
  key.copy(reinterpret_cast<char*>(prefix.data()), sizeof prefix);
  for (std::uint64_t& word : prefix) boost::endian::big_to_native_inplace(word);
  return prefix;
}

}  // namespace

struct IndexMemtable::Change {
  const Change* older;
  Stamp stamp;
  std::uint32_t size : 31;
  bool replaces : 1;
};

struct IndexMemtable::Key {
  Key* next_in_bucket;
  std::atomic<const Change*> newest;
  std::uint32_t size;
  Table table;
  bool is_whole;
  std::uint16_t appends;
};

IndexMemtable::IndexMemtable(std::size_t expected_bytes, std::shared_ptr<BlockPool> pool)
    : seed_(std::random_device()()),
      bucket_count_(std::bit_ceil(expected_bytes / kBytesPerBucket)),
      buckets_(bucket_count_),
      bucket_filters_(bucket_count_),
      pool_(std::move(pool)),
      block_bytes_(std::min(expected_bytes, BlockPool::kBlockBytes)),
      used_bytes_(bucket_count_ * (sizeof(void*) + sizeof(std::uint16_t))) {}

IndexMemtable::~IndexMemtable() {
  for (BlockPool::Block& block : blocks_) pool_->give_back(std::move(block));
}

IndexMemtable::KeyStats IndexMemtable::add(Table table, std::string_view key,
                                           std::string_view bytes, bool replaces, Stamp stamp) {
  const std::uint64_t hash = hash_in(table, key);
  const std::size_t bucket = hash & (bucket_count_ - 1);
  const auto filter_bit = static_cast<std::uint16_t>(1U << (hash >> 60));
  Key* node = (bucket_filters_[bucket] & filter_bit) != 0 ? find(bucket, table, key) : nullptr;
  bucket_filters_[bucket] |= filter_bit;
  if (node == nullptr) node = insert(bucket, table, key);
  auto* change = allocate<Change>(bytes);
  change->older = node->newest.load(std::memory_order_relaxed);
  change->stamp = stamp;
  change->replaces = replaces;
  node->newest.store(change, std::memory_order_release);
  undo_.push_back(node);
  node->appends = replaces ? 0 : node->appends + 1;
  node->is_whole |= replaces;
  return {node->appends, node->is_whole};
}

void IndexMemtable::prefetch_bucket(Table table, std::string_view key) const {
  const std::size_t bucket = hash_in(table, key) & (bucket_count_ - 1);
  __builtin_prefetch(&bucket_filters_[bucket]);
  __builtin_prefetch(&buckets_[bucket]);
}

void IndexMemtable::prefetch_key(Table table, std::string_view key) const {
  const std::size_t bucket = hash_in(table, key) & (bucket_count_ - 1);
  __builtin_prefetch(buckets_[bucket].load(std::memory_order_relaxed));
}

IndexMemtable::Value IndexMemtable::read(Table table, std::string_view key, Stamp stamp) const {
  const Key* node = find(hash_in(table, key) & (bucket_count_ - 1), table, key);
  Value value;
  if (node != nullptr) fill(value, *node, stamp);
  return value;
}

void IndexMemtable::roll_back(std::size_t savepoint) {
  for (; undo_.size() > savepoint; undo_.pop_back()) {
    std::atomic<const Change*>& newest = undo_.back()->newest;
    newest.store(newest.load(std::memory_order_relaxed)->older, std::memory_order_release);
  }
}

void IndexMemtable::for_each_sorted(
    Table table, const std::function<void(std::string_view, const Value&)>& visit) {
  std::vector<SortableKey>& sorted = keys_.at(static_cast<std::size_t>(table));
  boost::sort::pdqsort_branchless(sorted.begin(), sorted.end(),
                                  [](const SortableKey& left, const SortableKey& right) {
                                    if (left.prefix[0] != right.prefix[0])
                                      return left.prefix[0] < right.prefix[0];
                                    if (left.prefix[1] != right.prefix[1])
                                      return left.prefix[1] < right.prefix[1];
                                    return bytes_after(*left.key) < bytes_after(*right.key);
                                  });
  Value value;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (i % kKeysAtOnce == 0) prefetch_changes(std::span(sorted).subspan(i));
    const Key& key = *sorted[i].key;
    fill(value, key, std::numeric_limits<Stamp>::max());
    if (value.replaces || !value.bytes.empty()) visit(bytes_after(key), value);
  }
}

// Sorted keys and their changes are scattered in memory. Following several chains at once makes the
// cache misses overlap.
void IndexMemtable::prefetch_changes(std::span<const SortableKey> keys) {
  std::array<const Change*, kKeysAtOnce> next{};
  for (std::size_t i = 0; i < std::min(keys.size(), kKeysAtOnce); ++i) {
    next[i] = keys[i].key->newest.load(std::memory_order_relaxed);
    __builtin_prefetch(next[i]);
    if (i + kKeysAtOnce < keys.size()) __builtin_prefetch(keys[i + kKeysAtOnce].key);
  }
  for (auto* end = next.end(); end != next.begin();) {
    end = std::remove(next.begin(), end, nullptr);
    for (const Change*& change : std::span(next.begin(), end)) {
      change = change->replaces ? nullptr : change->older;
      __builtin_prefetch(change);
    }
  }
}

void IndexMemtable::fill(Value& value, const Key& key, Stamp stamp) {
  const Change* newest = key.newest.load(std::memory_order_acquire);
  while (newest != nullptr && newest->stamp > stamp) newest = newest->older;

  // The changes are linked from the newest, so the value is filled from its end.
  value.replaces = false;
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
}

// Parties use the odd buckets, and the other tables the even ones. Parties are looked up often, and
// would otherwise sit in chains behind refs, which seldom are.
std::uint64_t IndexMemtable::hash_in(Table table, std::string_view key) const {
  const std::uint64_t hash = hash_of(key, seed_ + static_cast<std::uint8_t>(table));
  return table == Table::kParties ? hash | 1 : hash & ~std::uint64_t{1};
}

IndexMemtable::Key* IndexMemtable::find(std::size_t bucket, Table table,
                                        std::string_view key) const {
  Key* candidate = buckets_[bucket].load(std::memory_order_acquire);
  while (candidate != nullptr && (candidate->table != table || bytes_after(*candidate) != key)) {
    candidate = candidate->next_in_bucket;
  }
  return candidate;
}

IndexMemtable::Key* IndexMemtable::insert(std::size_t bucket, Table table, std::string_view key) {
  auto* node = allocate<Key>(key);
  node->next_in_bucket = buckets_[bucket].load(std::memory_order_relaxed);
  node->table = table;
  buckets_[bucket].store(node, std::memory_order_release);
  if (const auto index = static_cast<std::size_t>(table); index < kStoredTables) {
    keys_[index].push_back({sort_prefix(key), node});
    used_bytes_ += sizeof(SortableKey);
  }
  if (table == Table::kParties && key.starts_with(kRootPrefix)) {
    roots_.add(bytes_after(*node));
    used_bytes_ += sizeof(std::string_view);
  }
  return node;
}

template <typename Header>
Header* IndexMemtable::allocate(std::string_view trailing_bytes) {
  constexpr std::size_t kAlign = alignof(Header);
  const std::size_t size = (sizeof(Header) + trailing_bytes.size() + kAlign - 1) / kAlign * kAlign;
  if (size > free_bytes_) {
    free_bytes_ = std::max(size, block_bytes_);
    free_ = &blocks_.emplace_back(pool_->take(free_bytes_))[0];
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
