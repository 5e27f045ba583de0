#include "store/embedded/index/ref_filter.h"

#include <algorithm>

#include "base/log.h"

namespace orderbase::embedded {
namespace {

// All of a key's bits are in one word, so that a test is one memory access.
std::uint64_t bits_of(std::uint64_t hash) {
  constexpr int kBitsPerKey = 5;
  std::uint64_t bits = 0;
  for (int i = 0; i < kBitsPerKey; ++i) bits |= std::uint64_t{1} << ((hash >> 6 * i) % 64);
  return bits;
}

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
  return set_bits(ref_key) || !complete;
}

bool RefFilter::has_seen(std::string_view ref_key) const {
  const std::uint64_t hash = hash_of(ref_key);
  const std::uint64_t bits = bits_of(hash);
  return (words_[word_of(hash)].load(std::memory_order_relaxed) & bits) == bits;
}

// Returns whether they were set already.
bool RefFilter::set_bits(std::string_view ref_key) {
  const std::uint64_t hash = hash_of(ref_key);
  const std::uint64_t bits = bits_of(hash);
  return (words_[word_of(hash)].fetch_or(bits, std::memory_order_relaxed) & bits) == bits;
}

void RefFilter::load(const StoredTables& tables, const std::stop_token& stop) {
  for (kv::Cursor refs = tables.scan(Table::kRefs, {}); refs.valid(); refs.next()) {
    if (stop.stop_requested()) return;
    set_bits(refs.key());
  }
  loaded_.store(true, std::memory_order_release);
}

}  // namespace orderbase::embedded
