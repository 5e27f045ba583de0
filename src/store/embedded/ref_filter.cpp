#include "store/embedded/ref_filter.h"

#include <algorithm>

#include "base/log.h"

namespace orderbase::embedded {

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
  return set_bits(ref_key) || !complete;
}

// All of a key's bits are in one word. Returns whether they were set already.
bool RefFilter::set_bits(std::string_view ref_key) {
  constexpr int kBitsPerKey = 5;
  const std::uint64_t hash = hash_of(ref_key);
  std::uint64_t mask = 0;
  for (int i = 0; i < kBitsPerKey; ++i) mask |= std::uint64_t{1} << ((hash >> 6 * i) % 64);
  return (word_of(hash).fetch_or(mask, std::memory_order_relaxed) & mask) == mask;
}

void RefFilter::load(const StoredTables& tables, const std::stop_token& stop) {
  for (kv::Cursor refs = tables.scan(Table::kRefs, {}); refs.valid(); refs.next()) {
    if (stop.stop_requested()) return;
    set_bits(refs.key());
  }
  loaded_.store(true, std::memory_order_release);
}

}  // namespace orderbase::embedded
