#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "orders/order.h"
#include "store/embedded/log/dictionary.h"
#include "store/embedded/log/page.h"

namespace orderbase::embedded {

// One complete version of an order in the log. The position of an order's first record is the
// sequence number in its id, so the id locates it without a lookup. Restored orders are the
// exception.
struct Record {
  Order order;
  Position position = 0;
  std::optional<Position> previous;  // the position of the order's previous record
  // The version in the previous record, or 0. It is usually this version less one, but a
  // confirmation repeats a version, and a restore can add several.
  std::uint32_t version_before = 0;
  bool is_restored = false;

  Decimal posted() const {
    if (version_before == 0) return order.settled();
    return order.settled() - order.history.at(version_before - 1).settled;
  }
  // A rough cost of reading the record, in bytes.
  std::size_t weight() const {
    constexpr std::size_t kVersionBytes = 64;
    return order.items.packed_bytes() + order.detail.size() + kVersionBytes * order.version();
  }
};

// Encodes the items, or returns nothing if that needs new dictionary entries. Any thread may call
// it, which takes the slowest part of encoding off the writer thread.
std::string encode_known_items(const Items& items, const Dictionaries& dictionaries);

// Appends the encoded record, which omits the position and any id that follows from it.
// `known_items` is the result of encode_known_items(), or empty.
void encode_record(std::string& bytes, const Record& record, std::string_view known_items,
                   Dictionaries& dictionaries);
Record decode_record(std::string_view bytes, Position position, const Dictionaries& dictionaries);

}  // namespace orderbase::embedded
