#include "store/mongodb/documents.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "store/sharded/lines.h"

namespace orderbase::mongodb {
namespace {

using sharded::Cell;
using sharded::Kind;
using sharded::Row;
using sharded::Table;

// A tab parts the cells, and sorts before every byte of one.
void append_cell(std::string& id, Kind kind, const Cell& cell) {
  id += '\t';
  if (kind == Kind::kTime) {
    id += format_time(static_cast<Timestamp>(sharded::number_in(cell)));
  } else if (kind == Kind::kNumber) {
    const fmt::format_int digits(sharded::number_in(cell));
    id.append(1, static_cast<char>('a' + digits.size() - 1)).append(digits.data(), digits.size());
  } else {
    // No stored name has a control character, but one that is asked for may.
    for (const char byte : sharded::text_in(cell))
      id += static_cast<unsigned char>(byte) < ' ' ? '\x1f' : byte;
  }
}

Cell cell_in(std::string_view text, Kind kind) {
  if (kind == Kind::kName) return std::string(text);
  if (kind == Kind::kTime) {
    if (const Result<Timestamp> time = parse_time(text, ""))
      return static_cast<std::uint64_t>(*time);
  } else if (!text.empty()) {
    if (const std::optional<std::uint64_t> number = parse_unsigned(text.substr(1))) return *number;
  }
  throw MalformedBytes("a document in MongoDB has " + excerpt(text) + " in its _id");
}

// All the ids that start with these cells are from `id` up to this.
std::string past(std::string id) {
  return id += '\n';
}

}  // namespace

std::string start_of(Shard shard) {
  return fmt::format("{:04}", shard);
}

std::string id_of(Shard shard, const Table& table, const Row& row) {
  std::string id = fmt::format("{:04}\t{}", shard, table.name);
  for (std::size_t i = 0; i < std::min(row.size(), table.key_size); ++i)
    append_cell(id, table.columns[i].kind, row[i]);
  return id;
}

Bson filter_of(Shard shard, const Table& table, const sharded::Range& range) {
  const auto& [prefix, from, to] = range;
  const std::string first = id_of(shard, table, sharded::joined(prefix, from.key));
  const std::string last = id_of(shard, table, sharded::joined(prefix, to.key));
  return {"_id", Bson("$gte", from.is_inclusive || from.key.empty() ? first : past(first), "$lt",
                      to.is_inclusive || to.key.empty() ? past(last) : last)};
}

Bson projection_of(const Table& table, std::size_t max_text_bytes) {
  Bson projection("_id", true);
  for (const auto& [name, kind] : std::span(table.columns).subspan(table.key_size)) {
    if (kind != Kind::kText) {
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
    const auto& [name, kind] = table.columns[i];
    if (kind == Kind::kNumber) {
      document.add(name, sharded::number_in(row[i]));
    } else if (kind == Kind::kTime) {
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
  for (const auto& [name, kind] : table.columns) {
    if (row.size() < table.key_size) {
      row.push_back(cell_in(sharded::take_field(key), kind));
      continue;
    }
    // What someone has removed or retyped reads as empty, for verify to find and mend.
    const Value value = document[name];
    if (kind == Kind::kNumber || kind == Kind::kTime) {
      row.emplace_back(value.is_number() ? value.number() : 0);
    } else if (kind == Kind::kText && !value.exists() && !has_whole_texts) {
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
