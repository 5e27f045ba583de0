#include "importer/rows/row.h"

#include <algorithm>

namespace orderbase::importer {

void Cells::reserve(std::size_t columns, std::size_t bytes) {
  spans_.reserve(columns);
  texts_.reserve(bytes);
}

void Cells::set(std::size_t column, std::string_view text, CellType type) {
  const Span span{static_cast<std::uint32_t>(texts_.size()),
                  static_cast<std::uint32_t>(text.size()), type};
  texts_ += text;
  if (column == size()) {
    spans_.push_back(span);
    return;
  }
  if (column > size()) spans_.resize(column + 1);
  spans_[column] = span;
}

std::size_t Cells::count_filled() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(spans_, [](const Span& span) { return span.size > 0; }));
}

bool Cells::operator==(const Cells& other) const {
  for (std::size_t column = 0; column < std::max(size(), other.size()); ++column) {
    if ((*this)[column] != other[column]) return false;
  }
  return true;
}

void Cells::encode(ByteWriter& out) const {
  out.varint(size());
  for (std::size_t column = 0; column < size(); ++column) {
    out.sized((*this)[column]);
    out.byte(static_cast<std::uint8_t>(type(column)));
  }
}

Cells Cells::decode(ByteReader& in) {
  Cells cells;
  for (std::size_t column = 0, count = in.varint(); column < count; ++column) {
    const std::string_view text = in.sized();
    cells.set(column, text, static_cast<CellType>(in.byte()));
  }
  return cells;
}

std::size_t Row::memory_bytes() const {
  std::size_t bytes = sizeof(Row) + text.capacity() + cells.memory_bytes();
  for (const Cells& item : items) bytes += sizeof(Cells) + item.memory_bytes();
  return bytes;
}

void Row::encode(ByteWriter& out) const {
  out.varint(start.offset);
  out.varint(start.line);
  for (const std::string* part : {&text, &fault, &context}) out.sized(*part);
  cells.encode(out);
  possible_refs.encode(out);
  out.varint(items.size());
  for (const Cells& item : items) item.encode(out);
}

Row Row::decode(ByteReader& in) {
  Row row;
  row.start.offset = in.varint();
  row.start.line = in.varint();
  for (std::string* part : {&row.text, &row.fault, &row.context}) *part = in.sized();
  row.cells = Cells::decode(in);
  row.possible_refs = Cells::decode(in);
  row.items.resize(in.varint());
  for (Cells& item : row.items) item = Cells::decode(in);
  return row;
}

}  // namespace orderbase::importer
