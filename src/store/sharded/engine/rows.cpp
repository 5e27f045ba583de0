#include "store/sharded/engine/rows.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/time.h"

namespace orderbase::sharded {

Row joined(Row first, const Row& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::size_t size_of(const Row& row) {
  std::size_t bytes = row.size() * sizeof(Cell);
  for (const Cell& cell : row) {
    if (const auto* text = std::get_if<std::string>(&cell)) bytes += text->size();
  }
  return bytes;
}

void encode_key(ByteWriter& out, const Key& key) {
  out.varint(key.size());
  for (const Cell& cell : key) {
    const auto* text = std::get_if<std::string>(&cell);
    out.byte(text != nullptr ? 1 : 0);
    if (text != nullptr) {
      out.sized(*text);
    } else {
      out.varint(number_in(cell));
    }
  }
}

Key decode_key(ByteReader& in) {
  Key key(in.count());
  for (Cell& cell : key) cell = in.byte() == 1 ? Cell(std::string(in.sized())) : Cell(in.varint());
  return key;
}

std::string describe_key(const Table& table, const Key& key) {
  std::vector<std::string> cells;
  for (const Cell& cell : key) {
    const ColumnType type = table.columns.at(cells.size()).type;
    cells.push_back(type == ColumnType::kName ? excerpt(text_in(cell))
                    : type == ColumnType::kTime
                        ? format_time(static_cast<Timestamp>(number_in(cell)))
                        : std::to_string(number_in(cell)));
  }
  return fmt::format("({})", fmt::join(cells, ", "));
}

}  // namespace orderbase::sharded
