#include "store/database_log/entry_rows.h"

#include <utility>
#include <vector>

#include "base/bytes.h"

namespace orderbase::database_log {
namespace {

std::string joined_parts(LogTables& tables, const EntryRow& row) {
  std::string changes;
  for (std::size_t first = 0; changes.size() < row.bytes; first += kPartsAtOnce) {
    const std::string next = tables.read_parts(row, first);
    if (next.empty()) break;
    changes += next;
  }
  return changes;
}

}  // namespace

std::optional<EntryRow> row_at(LogTables& tables, std::uint64_t position) {
  if (!is_position(position)) return std::nullopt;
  std::vector<EntryRow> rows = tables.list(position, 1);
  if (rows.empty() || rows.front().position != position) return std::nullopt;
  return std::move(rows.front());
}

EntryRow row_of(const replication::Entry& entry, const LogTables& tables) {
  return {.position = entry.head.position,
          .tag = entry.head.tag,
          .checksum = entry.checksum(),
          .bytes = entry.changes.size(),
          .is_split = entry.changes.size() > tables.max_row_bytes(),
          .head = entry.head.encode()};
}

void write_all_parts(LogTables& tables, const EntryRow& row, std::string_view changes) {
  for (std::size_t first = 0; !changes.empty(); first += kPartsAtOnce) {
    std::vector<std::string_view> parts;
    while (parts.size() < kPartsAtOnce && !changes.empty()) {
      parts.push_back(changes.substr(0, kPartBytes));
      changes.remove_prefix(parts.back().size());
    }
    tables.write_parts(row, first, parts);
  }
}

std::optional<replication::EntryHead> head_in(const EntryRow& row) try {
  const replication::EntryHead head = replication::EntryHead::decode(row.head);
  if (head.position != row.position || head.tag != row.tag) return std::nullopt;
  return head;
} catch (const MalformedBytes&) {
  return std::nullopt;
}

std::optional<replication::Entry> entry_in(LogTables& tables, EntryRow row) {
  while (const std::optional<replication::EntryHead> head = head_in(row)) {
    replication::Entry entry{*head,
                             row.is_split ? joined_parts(tables, row) : std::move(row.changes)};
    if (entry.checksum() == row.checksum) return entry;
    // A rewrite may have deleted the parts while they were read.
    std::vector<EntryRow> again = tables.fetch(row.position, row.position);
    if (again.empty() || again.front().revision == row.revision) break;
    row = std::move(again.front());
  }
  return std::nullopt;
}

}  // namespace orderbase::database_log
