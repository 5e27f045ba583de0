#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/bytes.h"
#include "base/text.h"

// An engine stores tables that are sorted by their first columns and have no other index.
namespace orderbase::sharded {

// Text compares byte for byte. A cell is std::monostate only where a query's `max_text_bytes` has
// left a long text out.
using Cell = std::variant<std::monostate, std::uint64_t, std::string>;
using Row = std::vector<Cell>;
using Rows = std::vector<Row>;
using Key = std::vector<Cell>;

enum class ColumnType : std::uint8_t {
  kNumber,
  kTime,  // a number: milliseconds, up to kLatestTime
  kName,  // up to 255 bytes
  kText,  // up to 8 MiB; never in a key
};

struct Column {
  std::string_view name;
  ColumnType type;
  // Format 1 lacks the column, and its rows read as having the default cell. In a key, only the
  // last column may be optional.
  bool is_optional = false;

  Cell default_cell() const {
    return type == ColumnType::kName ? Cell(std::string()) : Cell(std::uint64_t{0});
  }
};

struct Table {
  std::string_view name;
  std::size_t key_size;
  std::vector<Column> columns;

  Key key_of(const Row& row) const { return {row.begin(), row.begin() + key_size}; }
};

// A bound compares only as many cells as its key has, so an empty key means no bound.
struct Bound {
  Key key;
  bool is_inclusive = true;
};

inline Bound excluding(Key key) {
  return {std::move(key), false};
}

struct Range {
  Key prefix;
  Bound from;  // `from` and `to` apply to the cells after the prefix
  Bound to;
};

inline constexpr std::size_t kWholeTexts = std::numeric_limits<std::size_t>::max();

struct Scan {
  const Table* table = nullptr;
  Range range;
  std::size_t limit = 1;
  bool is_descending = false;
  std::size_t max_text_bytes = kWholeTexts;
};

// Reads rows by key. The result has the rows that exist, in any order.
struct Lookup {
  const Table* table = nullptr;
  std::vector<Key> keys;
  std::size_t max_text_bytes = kWholeTexts;
  // Gives the start of a longer text, of at least `max_text_bytes`, and does not leave it out.
  bool cuts_texts = false;
};

using Query = std::variant<Scan, Lookup>;

inline std::uint64_t number_in(const Cell& cell) {
  return std::get<std::uint64_t>(cell);
}

inline const std::string& text_in(const Cell& cell) {
  return std::get<std::string>(cell);
}

inline bool is_left_out(const Cell& cell) {
  return std::holds_alternative<std::monostate>(cell);
}

// Concatenates two rows or keys.
Row joined(Row first, const Row& second);
std::size_t size_of(const Row& row);

void encode_key(ByteWriter& out, const Key& key);
Key decode_key(ByteReader& in);

// Formats a key for messages: ("shop", 2026-03-01T08:00:00.000Z, 1049251).
std::string describe_key(const Table& table, const Key& key);

// Some text cells hold lines of tab-separated fields. No name can contain a tab or a newline. This
// removes the first field and its separator from `rest`, and returns the field.
inline std::string_view take_field(std::string_view& rest, char separator = '\t') {
  const std::string_view taken = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(rest.size(), taken.size() + 1));
  return taken;
}

inline std::string_view take_line(std::string_view& rest) {
  return take_field(rest, '\n');
}

inline std::uint64_t take_number(std::string_view& rest) {
  const std::string_view field = take_field(rest);
  if (const std::optional<std::uint64_t> number = parse_unsigned(field)) return *number;
  throw MalformedBytes("a row has " + excerpt(field) + " for a number");
}

}  // namespace orderbase::sharded
