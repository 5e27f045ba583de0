#include "importer/fold/sorted_groups.h"

#include <string>

#include <fmt/format.h>
#include <sqlite3.h>

namespace orderbase::importer {

void SortedGroups::Release::operator()(sqlite3* database) const {
  sqlite3_close(database);
}

void SortedGroups::Release::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

Result<SortedGroups> SortedGroups::sort(const ReadSpec& spec, const ScatteredRefs& scattered,
                                        const std::stop_token& stop,
                                        const std::function<void(Group)>& visit_others) {
  SortedGroups sorted;
  sqlite3* database = nullptr;
  // SQLite keeps a database without a name in a temporary file.
  const int opened = sqlite3_open("", &database);
  sorted.database_.reset(database);
  const char* setup =
      "PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE; PRAGMA cache_size = -16384;"
      "CREATE TABLE parts (ref BLOB, rows BLOB); BEGIN";
  if (opened != SQLITE_OK ||
      sqlite3_exec(database, setup, nullptr, nullptr, nullptr) != SQLITE_OK) {
    return sorted.failure();
  }
  TRY(sorted.prepare("INSERT INTO parts VALUES (?, ?)"));
  GroupReader groups = TRY(GroupReader::open(spec, spec.layout.rows_start));
  while (std::optional<Group> group = TRY(groups.next())) {
    if (stop.stop_requested()) return Error{ErrorCode::kUnavailable, "the sort was stopped"};
    if (scattered.has(group->ref)) {
      TRY(sorted.insert(*group));
    } else if (visit_others) {
      visit_others(*std::move(group));
    }
  }
  TRY(sorted.prepare("SELECT ref, rows FROM parts ORDER BY ref, rowid"));
  TRY(sorted.step());
  return sorted;
}

Result<std::optional<Group>> SortedGroups::next() {
  if (!has_row_) return std::nullopt;
  Group group{std::string(column(0))};
  while (has_row_ && column(0) == group.ref) {
    for (ByteReader in(column(1)); !in.at_end();) TRY(group.add(Row::decode(in)));
    TRY(step());
  }
  return group;
}

Result<> SortedGroups::prepare(const char* sql) {
  sqlite3_stmt* statement = nullptr;
  const int status = sqlite3_prepare_v2(database_.get(), sql, -1, &statement, nullptr);
  statement_.reset(statement);
  return status == SQLITE_OK ? Result<>() : failure();
}

Result<> SortedGroups::insert(const Group& group) {
  std::string rows;
  ByteWriter out(rows);
  for (const Row& row : group.rows) row.encode(out);
  sqlite3_bind_blob64(statement_.get(), 1, group.ref.data(), group.ref.size(), SQLITE_STATIC);
  sqlite3_bind_blob64(statement_.get(), 2, rows.data(), rows.size(), SQLITE_STATIC);
  TRY(step());
  sqlite3_reset(statement_.get());
  return {};
}

Result<> SortedGroups::step() {
  const int status = sqlite3_step(statement_.get());
  has_row_ = status == SQLITE_ROW;
  return has_row_ || status == SQLITE_DONE ? Result<>() : failure();
}

std::string_view SortedGroups::column(int index) const {
  const void* bytes = sqlite3_column_blob(statement_.get(), index);
  return {static_cast<const char*>(bytes),
          static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), index))};
}

Error SortedGroups::failure() const {
  return {ErrorCode::kInvalidParameter,
          fmt::format("sorting the scattered rows failed; TMPDIR says where that happens: {}",
                      sqlite3_errmsg(database_.get()))};
}

}  // namespace orderbase::importer
