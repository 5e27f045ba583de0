#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <unordered_set>

#include "base/result.h"
#include "importer/mapping.h"
#include "importer/table.h"

namespace orderbase::importer {

// What only the whole file can tell. Refs are known by their hash_of().
struct Survey {
  std::uint64_t rows = 0;
  std::uint64_t content_hash = 0;  // the same whatever the line ends and empty rows
  bool has_decimal_commas = false;
  // Their rows are not all adjacent.
  std::unordered_set<std::uint64_t> scattered_refs;
  // A row with the wrong number of cells, at the line given, may be one of their items.
  std::unordered_map<std::uint64_t, std::uint64_t> doubtful_refs;
};

// Reads the file through, so that whatever would stop an import stops it before any write. That
// includes scattered orders that would need more than `max_held_bytes` to fold.
Result<Survey> survey_table(Table table, const Mapping& mapping, std::size_t max_held_bytes);

// The survey saw scattered orders only in parts. This reads the file again, to check them whole.
Result<> check_scattered_orders(Table table, const Mapping& mapping, const Survey& survey,
                                std::size_t max_held_bytes);

}  // namespace orderbase::importer
