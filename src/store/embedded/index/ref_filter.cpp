#include "store/embedded/index/ref_filter.h"

#include <algorithm>

#include "base/log.h"

namespace orderbase::embedded {
namespace {

constexpr int kBitsPerKey = 5;
// Only imports ask for prefixes, and each further bit would fill the filter for creates too.
constexpr int kBitsPerPrefix = 3;

}  // namespace

RefFilter::RefFilter(std::size_t bytes, std::shared_future<StoredTables> tables)
    : word_count_(std::max<std::size_t>(bytes / sizeof(std::uint64_t), 1)),
      words_(word_count_),
      loader_([this, tables = std::move(tables)](const std::stop_token& stop) {
        try {
          load(tables.get(), stop);
        } catch (const std::exception& failure) {
          log_warning(std::string("creates will be slower, because the refs cannot be read: ") +
                      failure.what());
        }
      }) {}

bool RefFilter::test_and_add(std::string_view ref_key) {
  const bool complete = loaded_.load(std::memory_order_acquire);
  return add(ref_key) || !complete;
}

bool RefFilter::has_seen(std::string_view ref_key) const {
  return has(bits_of(ref_key, kBitsPerKey));
}

bool RefFilter::may_have_prefix(std::string_view prefix) const {
  return !loaded_.load(std::memory_order_acquire) || has(bits_of(prefix, kBitsPerPrefix));
}

void RefFilter::prefetch(std::string_view ref_key) const {
  __builtin_prefetch(&words_[bits_of(ref_key, 0).word]);
  __builtin_prefetch(&words_[bits_of(ref_key.substr(0, kRefPrefixBytes), 0).word]);
}

RefFilter::Bits RefFilter::bits_of(std::string_view bytes, int count) const {
  const std::uint64_t hash = hash_of(bytes);
  Bits bits{(hash >> 32) * word_count_ >> 32, 0};
  for (int i = 0; i < count; ++i) bits.mask |= std::uint64_t{1} << ((hash >> 6 * i) % 64);
  return bits;
}

bool RefFilter::has(Bits bits) const {
  return (words_[bits.word].load(std::memory_order_relaxed) & bits.mask) == bits.mask;
}

bool RefFilter::set(Bits bits) {
  return (words_[bits.word].fetch_or(bits.mask, std::memory_order_relaxed) & bits.mask) ==
         bits.mask;
}

bool RefFilter::add(std::string_view ref_key) {
  set(bits_of(ref_key.substr(0, kRefPrefixBytes), kBitsPerPrefix));
  return set(bits_of(ref_key, kBitsPerKey));
}

void RefFilter::load(const StoredTables& tables, const std::stop_token& stop) {
  for (kv::Cursor refs = tables.scan(Table::kRefs, {}); refs.valid(); refs.next()) {
    if (stop.stop_requested()) return;
    add(refs.key());
  }
  loaded_.store(true, std::memory_order_release);
}

}  // namespace orderbase::embedded
