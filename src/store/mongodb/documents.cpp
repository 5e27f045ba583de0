#include "store/mongodb/documents.h"

#include <algorithm>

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

Cell cell_in(std::string_view text, ColumnType type) {
  if (type == ColumnType::kName) return std::string(text);
  if (type == ColumnType::kTime) {
    if (const Result<Timestamp> time = parse_time(text, ""))
      return static_cast<std::uint64_t>(*time);
  } else if (!text.empty()) {
    if (const std::optional<std::uint64_t> number = parse_unsigned(text.substr(1))) return *number;
  }
  throw MalformedBytes("a document in MongoDB has " + excerpt(text) + " in its _id");
}

// Returns an exclusive upper bound for the ids that start with the cells of `id`.
std::string upper_bound_of(std::string id) {
  return id += '\n';
}

}  // namespace

std::string start_of(Shard shard) {
  return fmt::format("{:04}", shard);
}

std::string id_of(Shard shard, const Table& table, const Row& row) {
  std::string id = fmt::format("{:04}\t{}", shard, table.name);
  for (std::size_t i = 0; i < std::min(row.size(), table.key_size); ++i)
    append_cell(id, table.columns[i].type, row[i]);
  return id;
}

Bson filter_of(Shard shard, const Table& table, const sharded::Range& range) {
  const auto& [prefix, from, to] = range;
  const std::string first = id_of(shard, table, sharded::joined(prefix, from.key));
  const std::string last = id_of(shard, table, sharded::joined(prefix, to.key));
  return {"_id", Bson("$gte", from.is_inclusive || from.key.empty() ? first : upper_bound_of(first),
                      "$lt", to.is_inclusive || to.key.empty() ? upper_bound_of(last) : last)};
}

Bson projection_of(const Table& table, std::size_t max_text_bytes) {
  Bson projection("_id", true);
  for (const auto& [name, type] : std::span(table.columns).subspan(table.key_size)) {
    if (type != ColumnType::kText) {
      projection.add(name, true);
    } else if (max_text_bytes > 0) {
      const std::string field = fmt::format("${}", name);
      const Bson is_short("$lte", BsonArray::of(Bson("$binarySize", field), max_text_bytes));
      const Bson if_short("$cond", BsonArray::of(is_short, field, "$$REMOVE"));
      const Bson is_text("$eq", BsonArray::of(Bson("$type", field), "string"));
      projection.add(name, Bson("$cond", BsonArray::of(is_text, if_short, "")));
    }
  }
  return projection;
}

Bson document_of(const std::string& id, const Table& table, const Row& row) {
  Bson document("_id", id);
  for (std::size_t i = table.key_size; i < row.size(); ++i) {
    const auto& [name, type] = table.columns[i];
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
  for (const auto& [name, type] : table.columns) {
    if (row.size() < table.key_size) {
      row.push_back(cell_in(sharded::take_field(key), type));
      continue;
    }
    // A field that is missing or has the wrong type reads as empty, so that verify can repair it.
    const Value value = document[name];
    if (type == ColumnType::kNumber || type == ColumnType::kTime) {
      row.emplace_back(value.is_number() ? value.number() : 0);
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

StoredHead StoredHead::of(const Value& document) {
  return {document["store"].number(),
          document["commits"].number(),
          {{static_cast<Timestamp>(document["at"].number()), document["position"].number()},
           document["sequence"].number()}};
}

Bson fields_of(const sharded::Head& head) {
  return {"position", head.last_change.position,
          "at",       date(static_cast<std::uint64_t>(head.last_change.at)),
          "sequence", head.sequence};
}

}  // namespace orderbase::mongodb
