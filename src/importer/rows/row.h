#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "importer/input/text_buffer.h"

namespace orderbase::importer {

inline constexpr std::size_t kMaxColumns = 10'000;

// Every cell of a CSV file is kText.
enum class CellType : std::uint8_t { kText, kJsonNumber, kJsonOther };

// The cells of a row, stored in one string. A column that was never set is empty.
class Cells {
 public:
  void reserve(std::size_t columns, std::size_t bytes);
  void set(std::size_t column, std::string_view text, CellType type = CellType::kText);
  void push_back(std::string_view text) { set(size(), text); }

  std::size_t size() const { return spans_.size(); }
  std::string_view operator[](std::size_t column) const {
    if (column >= size()) return {};
    return {&texts_[spans_[column].start], spans_[column].size};
  }
  CellType type(std::size_t column) const {
    return column < size() ? spans_[column].type : CellType::kText;
  }
  bool is_blank() const { return texts_.empty(); }
  std::size_t count_filled() const;
  std::size_t memory_bytes() const { return texts_.capacity() + spans_.capacity() * sizeof(Span); }

  bool operator==(const Cells& other) const;

  void encode(ByteWriter& out) const;
  static Cells decode(ByteReader& in);

 private:
  struct Span {
    std::uint32_t start = 0;
    std::uint32_t size = 0;
    CellType type = CellType::kText;
  };

  std::string texts_;
  std::vector<Span> spans_;
};

// A record of a CSV file, or an object of a JSON file.
struct Row {
  Position start;
  std::string text;  // as in the file, without the last line end
  Cells cells;
  std::vector<Cells> items;  // the elements of a JSON row's array of items
  std::string fault;         // why its cells may be in the wrong columns; usually empty
  Cells possible_refs;       // with a fault, the cells that may be its order number
  std::string context;       // in a rejects file, the text of its RejectContext

  std::uint64_t line() const { return start.line; }
  std::size_t memory_bytes() const;

  // This encoding is only for temporary files, so it may change freely.
  void encode(ByteWriter& out) const;
  static Row decode(ByteReader& in);
};

using Rows = std::vector<Row>;

}  // namespace orderbase::importer
