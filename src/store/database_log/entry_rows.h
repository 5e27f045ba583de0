#pragma once

#include <cstdint>
#include <optional>

#include "replication/entry.h"
#include "store/database_log/log_tables.h"

// Turns entries into rows and parts, and back.
namespace orderbase::database_log {

// Whether an entry can have this position. MongoDB compares numbers as signed.
inline bool is_position(std::uint64_t position) {
  return position >= 1 && position <= INT64_MAX;
}

// Without its changes.
std::optional<EntryRow> row_at(LogTables& tables, std::uint64_t position);
EntryRow row_of(const replication::Entry& entry, const LogTables& tables);
void write_all_parts(LogTables& tables, const EntryRow& row, std::string_view changes);

// These return nothing if the row is damaged. The second takes a row from fetch(), and also returns
// nothing if the entry is deleted meanwhile.
std::optional<replication::EntryHead> head_in(const EntryRow& row);
std::optional<replication::Entry> entry_in(LogTables& tables, EntryRow row);

}  // namespace orderbase::database_log
