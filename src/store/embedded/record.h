#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "orders/order.h"
#include "store/embedded/page.h"
#include "store/embedded/vocabulary.h"

namespace orderbase::embedded {

// One version of an order, whole, as the log holds it. The position of an order's first record
// is the sequence number in its id, so an id leads to that record without a lookup.
struct Record {
  Order order;
  Position position = 0;
  std::optional<Position> previous;  // of the order's record before this one
  bool repeats_version = false;  // that record is of the same version, so this one posts nothing

  Decimal posted() const { return repeats_version ? Decimal() : order.posted_by(order.version()); }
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
