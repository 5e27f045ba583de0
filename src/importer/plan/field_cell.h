#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/decimal.h"
#include "base/result.h"
#include "importer/plan/reading.h"

namespace orderbase::importer {

// The text that a row gives a field, or else the field's fallback, read as its file writes values.
// Each reading refuses an empty one, and its errors start with the line.
class FieldCell {
 public:
  FieldCell() = default;
  FieldCell(const Reading& reading, Field field, const Cells& cells, std::uint64_t line);
  FieldCell(const Reading& reading, Field field, std::string_view text, std::uint64_t line)
      : reading_(&reading), field_(field), text_(text), line_(line) {}

  Field field() const { return field_; }
  std::string_view text() const { return text_; }
  bool empty() const { return text_.empty(); }

  Result<std::string> name() const;
  Result<std::string_view> status() const;
  Result<Timestamp> time() const;
  Result<Decimal> number() const;
  // Also refuses one whose cell or heading names another currency than `symbol`.
  Result<Decimal> money(std::string_view symbol) const;

 private:
  Result<Number> written_number() const;
  Result<> check_filled() const;

  const Reading* reading_ = nullptr;
  Field field_{};
  std::string_view text_;
  std::uint64_t line_ = 0;
  bool is_plain_number_ = false;  // of JSON or an option, whatever the file's decimal mark
};

// With the line in front of its error.
template <typename T>
Result<T> located(std::uint64_t line, Result<T> value) {
  if (!value) return error_at(line, value.error().message);
  return value;
}

}  // namespace orderbase::importer
