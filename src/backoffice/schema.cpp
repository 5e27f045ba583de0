#include "backoffice/schema.h"

#include <fmt/core.h>

#include "base/bytes.h"

namespace orderbase::backoffice {
namespace {

// Names are in `terms` too, not in indexes of their own: FTS5 appends and merges, where a B-tree
// would rewrite a page for each order. Its tokenizer is told to split at spaces and nowhere else.
constexpr const char* kTables = R"sql(
  CREATE TABLE state (cursor, current_at, orders, kept_from, has_dropped, utc_offset, folding,
    has_erased, damaged);
  CREATE TABLE orders (id INTEGER PRIMARY KEY, created_at, symbol, amount, body);
  CREATE INDEX by_created_at ON orders (created_at);
  CREATE INDEX by_amount ON orders (symbol, amount);
  CREATE TABLE rollups (series, bucket, key, tally, PRIMARY KEY (series, bucket, key))
    WITHOUT ROWID;
  CREATE TABLE unrolled (id INTEGER PRIMARY KEY, counted);
  CREATE VIRTUAL TABLE terms USING fts5 (text, content = '', detail = none, columnsize = 0,
    tokenize = "ascii tokenchars '!""#$%&''()*+,-./:;<=>?@[\]^_`{|}~'");
  CREATE VIRTUAL TABLE postings USING fts5vocab (terms, instance);
  INSERT INTO terms (terms, rank) VALUES ('automerge', 8);
)sql";

}  // namespace

CopyState CopyState::read(sql::Connection& db) {
  sql::Statement row = db.prepare("SELECT * FROM state");
  if (!row.step()) throw MalformedBytes("its state is missing");
  std::set<std::uint64_t> damaged;
  for (ByteReader in(row.bytes(8)); !in.at_end();) damaged.insert(in.varint());
  return {.cursor = std::string(row.bytes(0)),
          .current_at = row.integer(1),
          .orders = static_cast<std::uint64_t>(row.integer(2)),
          .kept_from = row.integer(3),
          .has_dropped = row.integer(4) != 0,
          .offset = row.integer(5),
          .folding = std::string(row.bytes(6)),
          .has_erased = row.integer(7) != 0,
          .damaged = std::move(damaged)};
}

void CopyState::write(sql::Connection& db) const {
  std::string ids;
  for (const std::uint64_t id : damaged) ByteWriter(ids).varint(id);
  db.execute("DELETE FROM state");
  db.prepare("INSERT INTO state VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")
      .with(cursor, current_at, orders, kept_from, has_dropped, offset, folding, has_erased, ids)
      .run();
}

bool is_damage(const std::exception& failure) {
  const auto* refusal = dynamic_cast<const sql::Failure*>(&failure);
  return refusal != nullptr ? refusal->is_damage()
                            : dynamic_cast<const MalformedBytes*>(&failure) != nullptr;
}

std::int64_t format_of(sql::Connection& db) {
  return db.integer_of("PRAGMA user_version");
}

void create_tables(sql::Connection& db, const CopyState& state) {
  db.execute("PRAGMA journal_mode = WAL; BEGIN");
  db.execute(kTables);
  state.write(db);
  db.execute(fmt::format("PRAGMA user_version = {}; COMMIT", kCopyFormat));
}

}  // namespace orderbase::backoffice
