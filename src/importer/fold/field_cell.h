#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/decimal.h"
#include "base/result.h"
#include "importer/mapping/read_spec.h"

namespace orderbase::importer {

// One field's text in a row, or the field's fallback if the cell is empty. The methods parse it in
// the file's notation. They refuse an empty text, and their errors start with the line.
class FieldCell {
 public:
  FieldCell() = default;
  FieldCell(const ReadSpec& spec, Field field, const Cells& cells, std::uint64_t line);
  FieldCell(const ReadSpec& spec, Field field, std::string_view text, std::uint64_t line)
      : spec_(&spec), field_(field), text_(text), line_(line) {}

  Field field() const { return field_; }
  std::string_view text() const { return text_; }
  bool empty() const { return text_.empty(); }

  Result<std::string> name() const;
  Result<std::string_view> status() const;
  Result<Timestamp> time() const;
  Result<Decimal> number() const;
  // Like number(), but refuses a cell or a heading that names a currency other than `symbol`.
  Result<Decimal> money(std::string_view symbol) const;

 private:
  Result<Number> written_number() const;
  Result<> check_filled() const;

  const ReadSpec* spec_ = nullptr;
  Field field_{};
  std::string_view text_;
  std::uint64_t line_ = 0;
  bool is_plain_number_ = false;  // a JSON number or an option, which has a decimal point
};

// Prefixes an error with the line.
template <typename T>
Result<T> located(std::uint64_t line, Result<T> value) {
  if (!value) return error_at(line, value.error().message);
  return value;
}

}  // namespace orderbase::importer
