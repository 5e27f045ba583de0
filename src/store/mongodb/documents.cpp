#include "store/mongodb/documents.h"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "base/text.h"
#include "store/sharded/engine/rows.h"

namespace orderbase::mongodb {
namespace {

using sharded::Cell;
using sharded::ColumnType;
using sharded::Row;
using sharded::Table;

// A tab separates the cells. It sorts below every byte that a cell can contain, so ids sort like
// keys.
void append_cell(std::string& id, ColumnType type, const Cell& cell) {
  id += '\t';
  if (type == ColumnType::kTime) {
    id += format_time(static_cast<Timestamp>(sharded::number_in(cell)));
  } else if (type == ColumnType::kNumber) {
    const fmt::format_int digits(sharded::number_in(cell));
    id.append(1, static_cast<char>('a' + digits.size() - 1)).append(digits.data(), digits.size());
  } else {
    // No stored name has a control character, but a query may. Replacing it keeps a tab from ending
    // the cell.
    for (const char byte : sharded::text_in(cell))
      id += static_cast<unsigned char>(byte) < ' ' ? '\x1f' : byte;
  }
}

Cell cell_in(std::string_view text, const sharded::Column& column) {
  if (column.is_optional && text.empty()) return column.default_cell();
  const ColumnType type = column.type;
  if (type == ColumnType::kName) return std::string(text);
  if (type == ColumnType::kTime) {
    if (const Result<Timestamp> time = parse_time(text, ""))
      return static_cast<std::uint64_t>(*time);
  } else if (!text.empty()) {
    if (const std::optional<std::uint64_t> number = parse_unsigned(text.substr(1))) return *number;
  }
  throw MalformedBytes("a document in MongoDB has " + excerpt(text) + " in its _id");
}

// A document leaves out such a cell, so that a row has the same id and size as in format 1.
bool is_default(const sharded::Column& column, const Cell& cell) {
  return column.is_optional && cell == column.default_cell();
}

std::string id_from(Shard shard, const Table& table, std::span<const Cell> cells) {
  std::string id = fmt::format("{:04}\t{}", shard, table.name);
  for (std::size_t i = 0; i < cells.size(); ++i) append_cell(id, table.columns[i].type, cells[i]);
  return id;
}

// Returns an exclusive upper bound for the ids of the keys that start with these cells.
std::string upper_bound_of(Shard shard, const Table& table, const sharded::Key& cells) {
  return id_from(shard, table, cells) + '\n';
}

std::uint64_t number_or_zero(const Value& value) {
  return value.is_number() ? value.number() : 0;
}

}  // namespace

std::string start_of(Shard shard) {
  return fmt::format("{:04}", shard);
}

std::string id_of(Shard shard, const Table& table, const Row& row) {
  std::size_t size = std::min(row.size(), table.key_size);
  if (size > 0 && is_default(table.columns[size - 1], row[size - 1])) --size;
  return id_from(shard, table, std::span(row).first(size));
}

Bson filter_of(Shard shard, const Table& table, const sharded::Range& range) {
  const auto& [prefix, from, to] = range;
  const sharded::Key first = sharded::joined(prefix, from.key);
  const sharded::Key last = sharded::joined(prefix, to.key);
  const bool has_first = from.is_inclusive || from.key.empty();
  const bool has_last = to.is_inclusive || to.key.empty();
  return {"_id",
          Bson("$gte", has_first ? id_of(shard, table, first) : upper_bound_of(shard, table, first),
               "$lt", has_last ? upper_bound_of(shard, table, last) : id_of(shard, table, last))};
}

Bson projection_of(const Table& table, std::size_t max_text_bytes, bool cuts_texts) {
  Bson projection("_id", true);
  for (const auto& [name, type, is_optional] : std::span(table.columns).subspan(table.key_size)) {
    if (type != ColumnType::kText) {
      projection.add(name, true);
    } else if (max_text_bytes > 0) {
      const std::string field = fmt::format("${}", name);
      const Bson is_short("$lte", BsonArray::of(Bson("$binarySize", field), max_text_bytes));
      const Bson if_short("$cond", BsonArray::of(is_short, field, "$$REMOVE"));
      const Bson start("$substrCP", BsonArray::of(field, 0, max_text_bytes));
      const Bson is_text("$eq", BsonArray::of(Bson("$type", field), "string"));
      projection.add(name,
                     Bson("$cond", BsonArray::of(is_text, cuts_texts ? start : if_short, "")));
    }
  }
  return projection;
}

Bson document_of(const std::string& id, const Table& table, const Row& row) {
  Bson document("_id", id);
  for (std::size_t i = table.key_size; i < row.size(); ++i) {
    if (is_default(table.columns[i], row[i])) continue;
    const auto& [name, type, is_optional] = table.columns[i];
    if (type == ColumnType::kNumber) {
      document.add(name, sharded::number_in(row[i]));
    } else if (type == ColumnType::kTime) {
      document.add(name, date(sharded::number_in(row[i])));
    } else {
      document.add(name, sharded::text_in(row[i]));
    }
  }
  return document;
}

Row row_in(const Value& document, const Table& table, bool has_whole_texts) {
  std::string_view key = document["_id"].text();
  sharded::take_field(key);  // the shard
  sharded::take_field(key);  // the table
  Row row;
  row.reserve(table.columns.size());
  for (const sharded::Column& column : table.columns) {
    if (row.size() < table.key_size) {
      row.push_back(cell_in(sharded::take_field(key), column));
      continue;
    }
    // A field that is missing or has the wrong type reads as empty, so that verify can repair it.
    const Value value = document[column.name];
    const ColumnType type = column.type;
    if (type == ColumnType::kNumber || type == ColumnType::kTime) {
      row.emplace_back(number_or_zero(value));
    } else if (type == ColumnType::kText && !value.exists() && !has_whole_texts) {
      row.emplace_back();
    } else {
      row.emplace_back(std::string(value.is_text() ? value.text() : ""));
    }
  }
  return row;
}

std::string head_id_of(Shard shard) {
  return start_of(shard) + "\t~head";
}

std::optional<StoredHead> StoredHead::of(const Value& document) {
  const Value store =
      document[document[kHeadStoreField].exists() ? kHeadStoreField : kHeadStoreFieldInFormat1];
  if (!store.exists()) return std::nullopt;
  return StoredHead{
      store.number(),
      document["commits"].number(),
      {{static_cast<Timestamp>(document["at"].number()), document["position"].number()},
       document["sequence"].number(),
       number_or_zero(document["policy_revision"]),
       number_or_zero(document["next_due"])}};
}

Bson fields_of(const sharded::Head& head) {
  Bson fields("position", head.last_change.position);
  fields.add("at", date(static_cast<std::uint64_t>(head.last_change.at)));
  fields.add("sequence", head.sequence, "policy_revision", head.policy_revision);
  fields.add("next_due", head.next_due);
  return fields;
}

}  // namespace orderbase::mongodb
