#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "store/mysql/connection.h"
#include "store/sharded/engine/rows.h"

namespace orderbase::mysql {

using sharded::Column;
using sharded::ColumnType;
using sharded::Key;
using sharded::Row;
using sharded::Rows;
using sharded::Table;

std::string time_literal(Timestamp time);
// Returns `schema`.`table`. It does not escape, so the names must be constants or come from a
// checked Endpoint.
std::string qualified(std::string_view schema, std::string_view table);

// Collects statements on one schema's tables, and sends them together when run() is called, or
// earlier once they pass 1 MiB. The Rows that a query fills must live until then.
class Script {
 public:
  Script(Connection& connection, std::string schema)
      : connection_(&connection), schema_(std::move(schema)) {}

  void add(std::string_view statement);
  void add_query(std::string_view query, std::span<const Column> columns, Rows& rows);

  void create(const Table& table);
  // Adds the optional columns that are not among `present`. A column of the key rebuilds the table.
  void add_columns(const Table& table, const std::set<std::string, std::less<>>& present);
  void select(const sharded::Query& query, Rows& rows);
  // These two sort their rows, so that the server visits its index in order.
  void insert(const Table& table, Rows rows) { write("INSERT", table, std::move(rows)); }
  void replace(const Table& table, Rows rows) { write("REPLACE", table, std::move(rows)); }
  void erase(const Table& table, std::span<const Key> keys);

  void run();
  Rows read(const sharded::Query& query);

  const std::string& schema() const { return schema_; }

 private:
  struct Destination {
    std::span<const Column> columns;
    Rows* rows;
  };

  void begin(std::string_view start);
  void begin_select(const Table& table, std::size_t max_text_bytes, bool cuts_texts, Rows& rows);
  void select(const sharded::Scan& scan, Rows& rows);
  void write(std::string_view verb, const Table& table, Rows rows);
  std::span<const Row> write_in_bulk(const std::string& start, const Table& table,
                                     std::span<const Row> rows);
  void append_names(std::span<const Column> columns, std::string_view suffix = {});
  void append_tuple(std::span<const Column> columns, const Row& cells);
  void append_equalities(const Table& table, const Key& prefix);
  void append_bound(std::span<const Column> columns, const sharded::Bound& bound, char comparison);
  void append_keys(const Table& table, std::span<const Key>& keys);

  Connection* connection_;
  std::string schema_;
  std::string text_;
  std::vector<Destination> destinations_;
};

}  // namespace orderbase::mysql
