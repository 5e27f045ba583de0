#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/bytes.h"

// What an engine stores: tables that are sorted by their first columns, and have no other index.
namespace orderbase::sharded {

// Text compares byte for byte. A cell is empty only where a query has left a long text out.
using Cell = std::variant<std::monostate, std::uint64_t, std::string>;
using Row = std::vector<Cell>;
using Rows = std::vector<Row>;
using Key = std::vector<Cell>;

enum class Kind : std::uint8_t {
  kNumber,
  kTime,  // a number: milliseconds, up to kLatestTime
  kName,  // up to 255 bytes
  kText,  // up to 8 MiB; never in a key
};

struct Column {
  std::string_view name;
  Kind kind;
};

struct Table {
  std::string_view name;
  std::size_t key_size;
  std::vector<Column> columns;

  Key key_of(const Row& row) const { return {row.begin(), row.begin() + key_size}; }
};

// Only as many cells are compared as it has, so one without any is no bound.
struct Bound {
  Key key;
  bool is_inclusive = true;
};

inline Bound excluding(Key key) {
  return {std::move(key), false};
}

struct Range {
  Key prefix;
  Bound from;  // these two are about the cells after the prefix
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

// Gives the rows that exist, in any order.
struct Lookup {
  const Table* table = nullptr;
  std::vector<Key> keys;
  std::size_t max_text_bytes = kWholeTexts;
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

// The cells of one after those of the other.
Row joined(Row first, const Row& second);
std::size_t size_of(const Row& row);

void encode_key(ByteWriter& out, const Key& key);
Key decode_key(ByteReader& in);

// For people: ("shop", 2026-03-01T08:00:00.000Z, 1049251).
std::string describe_key(const Table& table, const Key& key);

}  // namespace orderbase::sharded
