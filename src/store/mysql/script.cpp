#include "store/mysql/script.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/text.h"
#include "base/time.h"

namespace orderbase::mysql {
namespace {

using sharded::Cell;

// A round trip can exceed this by one statement and one large row, and still fits in the smallest
// max_allowed_packet that is accepted.
constexpr std::size_t kBytesPerRoundTrip = std::size_t{1} << 20;
constexpr std::size_t kKeysPerStatement = 500;
// A bulk write takes a round trip of its own, which costs more than parsing fewer rows than this.
constexpr std::size_t kMinBulkRows = 12;

// Uses hex in place of escapes, so that the literal means the same in every SQL mode.
void append_literal(std::string& out, std::string_view text) {
  const auto lacks = [text](char special) { return text.find(special) == std::string_view::npos; };
  if (lacks('\'') && lacks('\\') && lacks('\0')) {
    out.append(1, '\'').append(text).append(1, '\'');
  } else {
    out.append("x'").append(to_hex(text)).append(1, '\'');
  }
}

void append_cell(std::string& out, ColumnType type, const Cell& cell) {
  if (type == ColumnType::kNumber) {
    const fmt::format_int digits(sharded::number_in(cell));
    out.append(digits.data(), digits.size());
  } else if (type == ColumnType::kTime) {
    std::array<char, kTimeTextBytes> text{};
    time_to_chars(text.data(), static_cast<Timestamp>(sharded::number_in(cell)));
    text[10] = ' ';
    out.append(1, '\'').append(text.data(), text.size() - 1).append(1, '\'');
  } else {
    append_literal(out, sharded::text_in(cell));
  }
}

Cell cell_from(ColumnType type, std::optional<std::string_view> field) {
  if (!field) return {};
  if (type == ColumnType::kName || type == ColumnType::kText) return std::string(*field);
  if (type == ColumnType::kNumber) {
    if (const std::optional<std::uint64_t> number = parse_unsigned(*field)) return *number;
  } else if (field->size() == kTimeTextBytes - 1) {
    std::array<char, kTimeTextBytes> text{};
    field->copy(text.data(), text.size());
    text[10] = 'T';
    text.back() = 'Z';
    if (const Result<Timestamp> time = parse_time({text.data(), text.size()}, "time"))
      return static_cast<std::uint64_t>(*time);
  }
  throw MalformedBytes("a row has " + excerpt(*field) + " for a number or a time");
}

std::string_view sql_type_of(ColumnType type) {
  constexpr auto kTypes = std::to_array<std::string_view>(
      {"BIGINT UNSIGNED", "DATETIME(3)", "VARBINARY(255)", "MEDIUMBLOB"});
  return kTypes.at(static_cast<std::size_t>(type));
}

std::string definition_of(const Column& column) {
  std::string text = fmt::format("`{}` {} NOT NULL", column.name, sql_type_of(column.type));
  if (column.is_optional) append_cell(text.append(" DEFAULT "), column.type, column.default_cell());
  return text;
}

std::span<const Column> key_columns(const Table& table) {
  return std::span(table.columns).first(table.key_size);
}

}  // namespace

std::string time_literal(Timestamp time) {
  std::string out;
  append_cell(out, ColumnType::kTime, static_cast<std::uint64_t>(time));
  return out;
}

std::string qualified(std::string_view schema, std::string_view table) {
  return fmt::format("`{}`.`{}`", schema, table);
}

void Script::begin(std::string_view start) {
  if (text_.size() >= kBytesPerRoundTrip) run();
  if (!text_.empty()) text_ += ';';
  text_ += start;
}

void Script::add(std::string_view statement) {
  begin(statement);
}

void Script::add_query(std::string_view query, std::span<const Column> columns, Rows& rows) {
  begin(query);
  destinations_.push_back({columns, &rows});
}

void Script::create(const Table& table) {
  begin(fmt::format("CREATE TABLE IF NOT EXISTS {} (", qualified(schema_, table.name)));
  for (const Column& column : table.columns) text_ += definition_of(column) + ", ";
  text_ += "PRIMARY KEY (";
  append_names(key_columns(table));
  text_ += ")) ENGINE = InnoDB ROW_FORMAT = DYNAMIC";
}

void Script::add_columns(const Table& table, const std::set<std::string, std::less<>>& present) {
  std::vector<std::string> changes;
  bool extends_key = false;
  for (std::size_t i = 1; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    if (!column.is_optional || present.contains(column.name)) continue;
    changes.push_back(
        fmt::format("ADD COLUMN {} AFTER `{}`", definition_of(column), table.columns[i - 1].name));
    extends_key = extends_key || i < table.key_size;
  }
  if (changes.empty()) return;
  begin(fmt::format("ALTER TABLE {} {}", qualified(schema_, table.name), fmt::join(changes, ", ")));
  if (!extends_key) return;
  text_ += ", DROP PRIMARY KEY, ADD PRIMARY KEY (";
  append_names(key_columns(table));
  text_ += ')';
}

void Script::begin_select(const Table& table, std::size_t max_text_bytes, bool cuts_texts,
                          Rows& rows) {
  add_query("SELECT ", table.columns, rows);
  for (const Column& column : table.columns) {
    if (column.type != ColumnType::kText || max_text_bytes == sharded::kWholeTexts) {
      text_.append(1, '`').append(column.name).append("`,");
    } else if (max_text_bytes == 0) {
      text_ += "NULL,";
    } else if (cuts_texts) {
      text_ += fmt::format("LEFT(`{}`,{}),", column.name, max_text_bytes);
    } else {
      text_ += fmt::format("IF(LENGTH(`{0}`)>{1},NULL,`{0}`),", column.name, max_text_bytes);
    }
  }
  text_.back() = ' ';
  text_.append("FROM ")
      .append(qualified(schema_, table.name))
      .append(" FORCE INDEX (PRIMARY) WHERE ");
}

void Script::select(const sharded::Query& query, Rows& rows) {
  if (const auto* scan = std::get_if<sharded::Scan>(&query)) return select(*scan, rows);
  const auto& lookup = std::get<sharded::Lookup>(query);
  for (std::span<const Key> keys = lookup.keys; !keys.empty();) {
    begin_select(*lookup.table, lookup.max_text_bytes, lookup.cuts_texts, rows);
    append_keys(*lookup.table, keys);
  }
}

void Script::select(const sharded::Scan& scan, Rows& rows) {
  const Table& table = *scan.table;
  const Key& prefix = scan.range.prefix;
  const std::span<const Column> rest = key_columns(table).subspan(prefix.size());
  begin_select(table, scan.max_text_bytes, /*cuts_texts=*/false, rows);
  append_equalities(table, prefix);
  append_bound(rest, scan.range.from, '>');
  append_bound(rest, scan.range.to, '<');
  text_ += " ORDER BY ";
  append_names(rest, scan.is_descending ? " DESC" : "");
  text_ += fmt::format(" LIMIT {}", scan.limit);
}

void Script::append_equalities(const Table& table, const Key& prefix) {
  text_ += "TRUE";
  for (std::size_t i = 0; i < prefix.size(); ++i) {
    text_.append(" AND `").append(table.columns[i].name).append("`=");
    append_cell(text_, table.columns[i].type, prefix[i]);
  }
}

// Spelled out, because a comparison of tuples uses no index.
void Script::append_bound(std::span<const Column> columns, const sharded::Bound& bound,
                          char comparison) {
  if (bound.key.empty()) return;
  const auto append_test = [&](std::size_t i, std::string_view test) {
    text_.append(1, '`').append(columns[i].name).append(1, '`').append(test);
    append_cell(text_, columns[i].type, bound.key[i]);
  };
  const std::string strictly(1, comparison);
  const std::size_t last = bound.key.size() - 1;
  for (std::size_t i = 0; i < last; ++i) {
    text_ += " AND (";
    append_test(i, strictly);
    text_ += " OR ";
    append_test(i, "=");
  }
  text_ += " AND ";
  append_test(last, bound.is_inclusive ? strictly + '=' : strictly);
  text_.append(last, ')');
}

// Appends up to kKeysPerStatement keys, and removes them from `keys`.
void Script::append_keys(const Table& table, std::span<const Key>& keys) {
  const std::size_t count = std::min(keys.size(), kKeysPerStatement);
  text_ += '(';
  append_names(key_columns(table));
  text_ += ") IN (";
  for (const Key& key : keys.first(count)) append_tuple(table.columns, key);
  text_.back() = ')';
  keys = keys.subspan(count);
}

void Script::write(std::string_view verb, const Table& table, Rows rows) {
  std::ranges::stable_sort(rows, [size = table.key_size](const Row& one, const Row& other) {
    return std::lexicographical_compare(one.begin(), one.begin() + size, other.begin(),
                                        other.begin() + size);
  });
  const std::string start = fmt::format("{} INTO {} VALUES ", verb, qualified(schema_, table.name));
  for (std::span<const Row> rest = write_in_bulk(start, table, rows); !rest.empty();) {
    begin(start);
    do {
      append_tuple(table.columns, rest.front());
      rest = rest.subspan(1);
    } while (!rest.empty() && text_.size() < kBytesPerRoundTrip);
    text_.pop_back();
  }
}

// Returns the rows that it did not write, which must be sent as text.
std::span<const Row> Script::write_in_bulk(const std::string& start, const Table& table,
                                           std::span<const Row> rows) {
  if (!connection_->takes_bulk() || rows.size() < kMinBulkRows) return rows;
  run();
  std::string statement = start + '(';
  for (std::size_t i = 0; i < table.columns.size(); ++i) statement += "?,";
  statement.back() = ')';
  while (!rows.empty()) {
    std::size_t count = 0;
    for (std::size_t bytes = 0; count < rows.size() && bytes < kBytesPerRoundTrip; ++count)
      bytes += sharded::size_of(rows[count]);
    if (!connection_->run_in_bulk(statement, table.columns, rows.first(count))) break;
    rows = rows.subspan(count);
  }
  return rows;
}

void Script::erase(const Table& table, std::span<const Key> keys) {
  while (!keys.empty()) {
    begin(fmt::format("DELETE FROM {} WHERE ", qualified(schema_, table.name)));
    // MariaDB would scan the table for a comparison of tuples here.
    const std::size_t count = std::min(keys.size(), kKeysPerStatement);
    text_ += "FALSE";
    for (const Key& key : keys.first(count)) {
      text_ += " OR ";
      append_equalities(table, key);
    }
    keys = keys.subspan(count);
  }
}

void Script::append_names(std::span<const Column> columns, std::string_view suffix) {
  for (const Column& column : columns)
    text_.append(1, '`').append(column.name).append(1, '`').append(suffix).append(1, ',');
  text_.pop_back();
}

// Appends the tuple and a comma.
void Script::append_tuple(std::span<const Column> columns, const Row& cells) {
  text_ += '(';
  for (std::size_t i = 0; i < cells.size(); ++i) {
    append_cell(text_, columns[i].type, cells[i]);
    text_ += ',';
  }
  text_.back() = ')';
  text_ += ',';
}

void Script::run() {
  if (text_.empty()) return;
  const std::vector<Destination> destinations = std::exchange(destinations_, {});
  connection_->run(std::exchange(text_, {}), [&](std::size_t result, Connection::Fields fields) {
    const auto& [columns, rows] = destinations.at(result);
    Row& row = rows->emplace_back();
    row.reserve(columns.size());
    for (const Column& column : columns) row.push_back(cell_from(column.type, fields[row.size()]));
  });
}

Rows Script::read(const sharded::Query& query) {
  Rows rows;
  select(query, rows);
  run();
  return rows;
}

}  // namespace orderbase::mysql
