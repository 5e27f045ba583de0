#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "orders/order.h"
#include "store/embedded/log/dictionary.h"
#include "store/embedded/log/page.h"

namespace orderbase::embedded {

// What the index needs of an order's previous record, and cannot tell from the order's history. So
// applying a record never reads another one.
struct PreviousState {
  static PreviousState of(const Order& order);

  // Set if its last version was an expiry, which a restore may have replaced.
  std::optional<std::string> expired_status;
  std::optional<std::vector<std::string>> tags;  // none means the same as now
  std::optional<Timestamp> due_at;
};

// One complete version of an order in the log. The position of an order's first record is the
// sequence number in its id, so the id locates it without a lookup. Restored orders are the
// exception.
struct Record {
  Order order;
  Position position = 0;
  std::optional<Position> previous;  // the position of the order's previous record
  // The version in the previous record, or 0. It is usually this version less one, but a
  // confirmation repeats a version, a due expiry adds a second, and a restore can add several.
  std::uint32_t version_before = 0;
  bool is_restored = false;
  PreviousState before;          // empty in an order's first record
  std::size_t stored_bytes = 0;  // 0 until it is in the log

  // The previous record's fixed_versions(). This record posts all later versions.
  std::uint32_t fixed_before() const { return version_before - (before.expired_status ? 1 : 0); }
  std::span<const Hold> holds_before() const;
  // These two need a previous record.
  const std::string& status_before() const {
    return before.expired_status ? *before.expired_status
                                 : order.history.at(version_before - 1).status;
  }
  const std::vector<std::string>& tags_before() const {
    return before.tags ? *before.tags : order.tags;
  }
  // A rough cost of reading the record, in bytes.
  std::size_t weight() const;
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
