// Finds a column that looks more like the order's total, or its currency, than the mapped one.

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/checks/column_check.h"
#include "importer/mapping/column_names.h"
#include "importer/values/cells.h"
#include "importer/values/currencies.h"

namespace orderbase::importer {
namespace {

class CurrencyCheck : public ColumnCheck {
 public:
  using ColumnCheck::ColumnCheck;

  std::optional<Question> currency() const {
    const CountedValues& values = seen_->values.values();
    const auto is_code = [](const CountedValue& value) {
      return is_iso_code(upper_case(value.text));
    };
    if (of_item_ || values.empty() || !std::ranges::all_of(values, is_code)) return std::nullopt;
    const Mapping::Origin& symbol = mapping_->origin(Field::kSymbol);
    if (symbol.column) {
      const bool may_be_tickers =
          !symbol.chosen && is_among(symbol.heading.word, "symbol asset coin");
      if (!may_be_tickers || kind_ != ColumnKind::kCurrency) return std::nullopt;
    } else if (values.size() < 2 || !symbol.heading.word.empty() ||
               (!symbol.is_constant && !symbol.has_default)) {
      return std::nullopt;
    }
    Question question =
        ask(fmt::format("has {}, and looks like the currency of the amounts", list_values(values)),
            {{"--map", "symbol=" + name_}});
    if (symbol.is_constant) question.unset = Field::kSymbol;
    return question;
  }
};

std::optional<Question> question_stray_currency(const OrderStats& stats, const ReadSpec& spec) {
  const Mapping::Origin& symbol = spec.mapping.origin(Field::kSymbol);
  if (stats.stray_symbol.empty() || symbol.chosen) return std::nullopt;
  const std::string& written = stats.stray_currency;
  if (written.empty() && has_the_apis_parties(spec.mapping)) return std::nullopt;
  const std::string code(written.empty() ? "USD" : likeliest_code(written));
  return Question{
      fmt::format("the column {} has {}, which is no currency, but the amounts are in {}",
                  excerpt(symbol.name), excerpt(stats.stray_symbol),
                  written.empty() ? "that of its price, such as USD" : written),
      {symbol.has_default ? Option{"--map", "symbol="} : Option{"--set", "symbol=" + code}},
      {{"--map", "symbol=" + option_name(spec.layout, symbol.column.value())}}};
}

class TotalCheck : public ColumnCheck {
 public:
  using ColumnCheck::ColumnCheck;

  std::optional<Question> total() const {
    if (is_chosen(Field::kAmount) || is_chosen(Field::kItemTotal) || seen_->differing == 0 ||
        !looks_like_the_total())
      return std::nullopt;
    const Mapping::Origin& amount = mapping_->origin(Field::kAmount);
    std::vector<Option> options{{"--map", "amount=" + name_}};
    if (seen_->summed > 0) {
      options = {{"--map", "item.total=" + name_}};
      if (amount.column) options.push_back({"--map", "amount="});
    }
    return ask(fmt::format("looks like the amount, and differs from {}",
                           amount.column ? excerpt(amount.name) : "the sum of the items"),
               options);
  }

 private:
  bool looks_like_the_total() const {
    const Mapping::Origin& amount = mapping_->origin(Field::kAmount);
    const bool is_numeric = 2 * seen_->numbers > seen_->compared;
    const bool is_near = 2 * seen_->near > seen_->compared;
    const bool amount_is_vague = !has_any_of(amount.heading.word, "total gross paid 总 实付");
    const bool is_above = 2 * seen_->above > seen_->compared && holds_amounts();
    switch (kind_) {
      case ColumnKind::kPayment: {
        const bool names_money =
            has_any_of(word_, "amount total sum betrag montant importe 金额 实付 已付") ||
            is_among(word_, "paid bezahlt");
        return !is_flag() && (is_near || (is_numeric && names_money && !is_above));
      }
      case ColumnKind::kBalanceDue:
        return amount_is_vague && is_near && is_above;
      case ColumnKind::kFinalTotal:
        // The mapped amount may be the price of one unit.
        return amount.column ? is_near || (is_above && amount_is_vague) : is_numeric && !is_flag();
      case ColumnKind::kTotal:
        // A cost below the amount is the seller's cost, and a small "Total Items" is a count.
        if (has_any_of(word_, "cost") && !is_above) return false;
        if (!is_near && has_any_of(word_, "totalitems totalproducts totallines")) return false;
        if (!amount.column) return is_numeric;
        return (is_near || (is_above && mapping_->has_column(Field::kItemQuantity))) &&
               amount_is_vague && has_any_of(word_, "total");
      case ColumnKind::kUnknown:
        return amount_is_vague && seen_->marked_up == seen_->differing &&
               2 * seen_->marked_up > seen_->compared && !has_any_of(word_, "price preis prix 价");
      default:
        return false;
    }
  }
};

}  // namespace

void check_currency(const OrderStats& stats, const ReadSpec& spec, Questions& questions) {
  check_each_column<CurrencyCheck>(stats, spec, &CurrencyCheck::currency, questions);
  if (std::optional<Question> question = question_stray_currency(stats, spec))
    questions.push_back(*std::move(question));
}

void check_total(const OrderStats& stats, const ReadSpec& spec, Questions& questions) {
  check_each_column<TotalCheck>(stats, spec, &TotalCheck::total, questions);
}

}  // namespace orderbase::importer
