#include "importer/fold/field_cell.h"

#include <fmt/format.h>

#include "base/text.h"
#include "importer/values/cells.h"
#include "importer/values/currencies.h"

namespace orderbase::importer {

FieldCell::FieldCell(const ReadSpec& spec, Field field, const Cells& cells, std::uint64_t line)
    : FieldCell(spec, field, spec.mapping.cell(cells, field), line) {
  const Mapping::Origin& origin = spec.mapping.origin(field);
  is_plain_number_ = empty() || cells.type(origin.column.value_or(0)) == CellType::kJsonNumber;
  if (empty()) text_ = origin.fallback;
}

Result<std::string> FieldCell::name() const {
  const FieldInfo& info = info_of(field_);
  TRY(check_filled());
  TRY(located(line_, check_name(text_, info.name)));
  if (info.type == FieldType::kIdentifier) TRY(located(line_, check_identifier(text_, info.name)));
  return std::string(text_);
}

Result<std::string_view> FieldCell::status() const {
  return located(line_, spec_->statuses->translate(text_));
}

Result<Timestamp> FieldCell::time() const {
  TRY(check_filled());
  const std::optional<Timestamp> offset = spec_->mapping.origin(field_).heading.offset;
  const std::string_view field = info_of(field_).name;
  if (!offset) return located(line_, read_time(text_, spec_->times, field));
  return located(line_, read_time(text_, {spec_->times.order, spec_->times.zone, offset}, field));
}

Result<Decimal> FieldCell::number() const {
  return TRY(written_number()).value;
}

Result<Decimal> FieldCell::money(std::string_view symbol) const {
  const Number number = TRY(written_number());
  const std::string_view currency =
      number.currency.empty() ? std::string_view(spec_->mapping.origin(field_).heading.currency)
                              : number.currency;
  if (may_be_in(currency, symbol)) return number.value;
  return error_at(line_,
                  fmt::format("{} {} is in {}, but the order's symbol is {}", info_of(field_).name,
                              excerpt(text_), currency, excerpt(symbol)));
}

Result<Number> FieldCell::written_number() const {
  TRY(check_filled());
  const std::string_view field = info_of(field_).name;
  if (is_plain_number_) return Number{TRY(located(line_, Decimal::parse_number(text_, field)))};
  Result<Number> number = located(line_, read_number(text_, spec_->decimal_mark, field));
  if (number && number->entry == EntryMark::kCredit && spec_->signs.credits_are_negative)
    number->value = -number->value;
  return number;
}

Result<> FieldCell::check_filled() const {
  if (!empty()) return {};
  return error_at(line_, fmt::format("{0} is empty; fill it in, or give --default {0}=VALUE",
                                     info_of(field_).name));
}

}  // namespace orderbase::importer
