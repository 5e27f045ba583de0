#pragma once

#include <cstdint>
#include <exception>
#include <set>
#include <string>

#include "backoffice/sqlite.h"
#include "base/time.h"

// The copy's tables. docs/storage.md describes their values.
namespace orderbase::backoffice {

// Raise it with any change to what is stored. An older copy is then built again.
inline constexpr std::int64_t kCopyFormat = 2;

// What the copy knows of itself. It is committed with the rows that it describes.
struct CopyState {
  std::string cursor;        // of the feed
  Timestamp current_at = 0;  // it has every change from before then; 0 until it first has
  std::uint64_t orders = 0;
  Timestamp kept_from = 0;          // older orders are outside the window
  bool has_dropped = false;         // some were, so it lacks orders
  Timestamp offset = 0;             // from UTC, of the rollups' days and months
  std::string folding;              // the version of the rules that its words were folded by
  bool has_erased = false;          // its files may hold traces of erased details
  std::set<std::uint64_t> damaged;  // the ids of orders that the feed could not read

  static CopyState read(sql::Connection& db);
  void write(sql::Connection& db) const;
};

// Whether reading the copy failed because it is not what was written.
bool is_damage(const std::exception& failure);

// 0 for a file without tables.
std::int64_t format_of(sql::Connection& db);
void create_tables(sql::Connection& db, const CopyState& state);

}  // namespace orderbase::backoffice
