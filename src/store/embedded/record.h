#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "orders/order.h"
#include "store/embedded/page.h"
#include "store/embedded/vocabulary.h"

namespace orderbase::embedded {

// One version of an order, whole, as the log holds it. Unless the order was restored, the position
// of its first record is the sequence number in its id, which leads there without a lookup.
struct Record {
  Order order;
  Position position = 0;
  std::optional<Position> previous;  // of the order's record before this one
  // The version in that record, or 0. Nearly always one less than this one's: a confirmation
  // repeats a version, and a restore can bring many.
  std::uint32_t version_before = 0;
  bool is_restored = false;

  Decimal posted() const {
    if (version_before == 0) return order.settled();
    return order.settled() - order.history.at(version_before - 1).settled;
  }
  // About how much work it is to read, in bytes.
  std::size_t weight() const {
    constexpr std::size_t kVersionBytes = 64;
    return order.items.packed_bytes() + order.detail.size() + kVersionBytes * order.version();
  }
};

// The stored form of some items, or nothing if it needs new phrases. Safe from any thread, which
// takes the slowest part of encoding off the writer's.
std::string encode_known_items(const Items& items, const Vocabulary& vocabulary);

// Appends the stored form, which leaves out the position and the id that follows from it.
// `known_items` is from encode_known_items(), or empty.
void encode_record(std::string& bytes, const Record& record, std::string_view known_items,
                   Vocabulary& vocabulary);
Record decode_record(std::string_view bytes, Position position, const Vocabulary& vocabulary);

}  // namespace orderbase::embedded
