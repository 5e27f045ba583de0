#include "importer/checks/column_check.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/mapping/column_names.h"
#include "importer/values/cells.h"

namespace orderbase::importer {

std::string list_values(const CountedValues& values) {
  std::vector<std::string> texts;
  for (const CountedValue& value : values) texts.push_back(excerpt(value.text));
  return fmt::to_string(fmt::join(texts, ", "));
}

bool has_the_apis_parties(const Mapping& mapping) {
  return mapping.origin(Field::kBuyer).name == "buyer" &&
         mapping.origin(Field::kSeller).name == "seller";
}

ColumnCheck::ColumnCheck(const ExaminedColumn& examined, const ColumnStats& seen,
                         const ReadSpec& spec)
    : column_(examined.column),
      kind_(examined.kind),
      of_item_(spec.layout.columns[examined.column].of_item),
      seen_(&seen),
      spec_(&spec),
      mapping_(&spec.mapping),
      name_(option_name(spec.layout, examined.column)),
      word_(Heading::parse(spec.layout.columns[examined.column].heading).word),
      shown_name_(excerpt(spec.layout.columns[examined.column].name)) {}

Question ColumnCheck::ask(std::string_view finding, std::vector<Option> suggested) const {
  return {fmt::format("the column {} {}", shown_name_, finding),
          std::move(suggested),
          {{"--ignore", name_}}};
}

CountedValues ColumnCheck::values_meaning(std::initializer_list<Meaning> meanings) const {
  constexpr std::size_t kLongestValue = 40;
  CountedValues found;
  if (seen_->values.is_overfull() && kind_ == ColumnKind::kUnknown) return found;
  for (const CountedValue& value : seen_->values.values()) {
    if (value.text.size() <= kLongestValue && check_name(value.text, "") &&
        std::ranges::count(meanings, meaning_here(value.text)) > 0)
      found.push_back(value);
  }
  return found;
}

std::vector<Option> ColumnCheck::for_each_value(const std::string& flag,
                                                const CountedValues& values) const {
  std::vector<Option> options;
  for (const CountedValue& value : values) options.push_back({flag, name_ + "=" + value.text});
  return options;
}

bool ColumnCheck::is_flag() const {
  const std::size_t count = seen_->values.values().size();
  return count > 0 && values_meaning({Meaning::kYes, Meaning::kNo}).size() == count;
}

bool ColumnCheck::holds_amounts() const {
  return seen_->numbers > 0 && !is_flag() && !word_.ends_with("at") &&
         !has_any_of(word_, "date time");
}

bool ColumnCheck::has_value_meaning(Meaning meaning) const {
  return std::ranges::any_of(seen_->values.values(), [&](const CountedValue& value) {
    return meaning_of(value.text) == meaning;
  });
}

// A single letter or sign means a direction only under a heading such as "Dr/Cr", or in a "Type"
// column that has no other letters. Elsewhere "S" may be a size.
bool ColumnCheck::has_direction_letters() const {
  const auto is_another_letter = [](const CountedValue& value) {
    return value.text.size() == 1 && !is_among(value.text, "C H I + D S O B");
  };
  return kind_ == ColumnKind::kDirection ||
         (is_among(word_, "type transactiontype indicator") &&
          std::ranges::none_of(seen_->values.values(), is_another_letter));
}

Meaning ColumnCheck::meaning_here(const std::string& text) const {
  if (text.size() == 1 && has_direction_letters()) {
    const bool has_buys = seen_->values.has("B");
    if (is_among(text, "C H I +") || (text == "S" && has_buys)) return Meaning::kMoneyIn;
    if (is_among(text, "D S O B")) return Meaning::kMoneyOut;
  }
  const std::string lower = lower_case(text);
  // Invoicing programs use these words for an invoice that is not paid yet.
  if (is_among(lower, "open sent issued viewed outstanding") &&
      (word_.starts_with("invoicestat") || has_value_meaning(Meaning::kPaid)))
    return Meaning::kUnpaid;
  const Meaning meaning = meaning_of(text);
  // A shipping status such as "pending" or "returned" says nothing about the payment.
  if (kind_ == ColumnKind::kShipment && meaning != Meaning::kCancelled &&
      meaning != Meaning::kRefunded)
    return Meaning::kShipped;
  // "Failed" in a note or a shipping status seldom refers to the payment.
  const bool may_be_about_shipping =
      kind_ == ColumnKind::kShipment ||
      (kind_ == ColumnKind::kUnknown && text.find(' ') != std::string::npos &&
       !has_any_of(lower, "pay card charge order transaction zahl"));
  if (meaning == Meaning::kCancelled && may_be_about_shipping &&
      !has_any_of(lower, "cancel void storn annul anula 取消 キャンセル 취소 отмен"))
    return Meaning::kNone;
  return meaning;
}

}  // namespace orderbase::importer
