// Finds rows whose money seems to flow the other way, by a column's values or by the signs.

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/checks/column_check.h"
#include "importer/mapping/column_names.h"
#include "importer/values/cells.h"

namespace orderbase::importer {
namespace {

std::uint64_t orders_with(const CountedValues& values) {
  std::uint64_t orders = 0;
  for (const CountedValue& value : values) orders += value.positive + value.negative;
  return orders;
}

bool are_mostly_positive(const CountedValues& values) {
  std::uint64_t positive = 0;
  for (const CountedValue& value : values) positive += value.positive;
  return 2 * positive > orders_with(values);
}

// Headings such as "from" and "to" give each row's direction. "Customer" and "store" do not.
bool names_the_payer(const Mapping& mapping) {
  return mapping.has_column(Field::kSeller) &&
         has_any_of(mapping.origin(Field::kBuyer).heading.word,
                    "from sender payer source debtor absender 付款 转出");
}

class DirectionCheck : public ColumnCheck {
 public:
  using ColumnCheck::ColumnCheck;

  // If sellers have a column, the question shows the balance of `main_seller`.
  std::optional<Question> direction(const std::string& main_seller) const {
    const bool has_buyer = mapping_->has_column(Field::kBuyer);
    const bool has_seller = mapping_->has_column(Field::kSeller);
    if (of_item_ || !mapping_->swap_when().empty() || names_the_payer(*mapping_) ||
        has_the_apis_parties(*mapping_))
      return std::nullopt;
    // The party that has no column is the file's owner.
    const bool owner_pays =
        !has_buyer && (has_seller || mapping_->origin(Field::kBuyer).is_constant);
    CountedValues against = has_buyer && has_seller && !has_both_directions()
                                ? CountedValues()
                                : reversed_values(owner_pays);
    if (against.empty() && kind_ != ColumnKind::kRefund && kind_ != ColumnKind::kCancellation) {
      against = values_meaning({Meaning::kRefund});
      std::erase_if(against,
                    [](const CountedValue& value) { return value.positive <= value.negative; });
    }
    if (against.empty()) return std::nullopt;
    Question question = ask(
        fmt::format("has {} on rows whose money seems to go the other way", list_values(against)),
        for_each_value("--swap-when", against));
    question.party = has_buyer && has_seller
                         ? main_seller
                         : mapping_->origin(owner_pays ? Field::kBuyer : Field::kSeller).fallback;
    return question;
  }

 private:
  // When both parties have a column, Buy and Sell only say which party took the other's offer.
  bool has_both_directions() const {
    const CountedValues in = values_meaning({Meaning::kMoneyIn});
    const CountedValues out = values_meaning({Meaning::kMoneyOut});
    return kind_ == ColumnKind::kDirection && !in.empty() && !out.empty() &&
           !seen_->values.has("B") && !has_any_of(lower_case(list_values(out)), "buy bought 买");
  }

  // "Credit" and "Debit" may be kinds of card, and then are no directions.
  bool has_payment_methods(bool is_named) const {
    const std::string values = lower_case(list_values(seen_->values.values()));
    return kind_ != ColumnKind::kDirection && has_any_of(values, "credit debit") &&
           (is_among(word_, "payment card") ||
            (!is_named && has_any_of(values, "cash visa mastercard amex paypal voucher")));
  }

  // Returns the values that mark rows whose money flows against the mapping. There are none if the
  // amounts' signs already give the direction.
  CountedValues reversed_values(bool owner_pays) const {
    const CountedValues in = values_meaning({Meaning::kMoneyIn});
    const CountedValues out = values_meaning({Meaning::kMoneyOut});
    const CountedValues& against = owner_pays ? in : out;
    const CountedValues& along = owner_pays ? out : in;
    const bool is_named = kind_ == ColumnKind::kDirection || has_any_of(word_, "type action 类型");
    if (!are_mostly_positive(against) || (!along.empty() && !are_mostly_positive(along))) return {};
    if (has_payment_methods(is_named)) return {};
    // "Sent" may describe a receipt and not the money.
    if (along.empty() && has_any_of(word_, "receipt invoice mail deliver notif") &&
        has_any_of(lower_case(list_values(against)), "sent send"))
      return {};
    // A file that has only buys may be a shop's list of sales.
    if (along.empty() &&
        (!is_named || has_any_of(lower_case(list_values(against)), "buy bought 买")))
      return {};
    if (!is_named && 2 * (orders_with(in) + orders_with(out)) <= seen_->filled) return {};
    return against;
  }
};

// Returns the commonest payer of negative amounts, if that party seems to own the file. An owner's
// statement shows each of its payments with a minus.
std::optional<std::string> payer_with_minus(const OrderStats& stats, const Mapping& mapping) {
  const CountedValues& payers = stats.buyers_of_negative.values();
  if (payers.empty() || !mapping.has_column(Field::kSeller) || has_the_apis_parties(mapping))
    return std::nullopt;
  const CountedValue& payer = *std::ranges::max_element(payers, {}, &CountedValue::negative);
  const auto sells = [&](const CountedValue& party) {
    return stats.sellers_of_positive.has(party.text);
  };
  const bool is_owner =
      names_the_payer(mapping)
          ? sells(payer) || std::ranges::none_of(stats.sellers_of_negative.values(), sells)
          : sells(payer) && 2 * payer.negative > orders_with(payers);
  return is_owner ? std::optional(payer.text) : std::nullopt;
}

std::optional<Question> question_signs(const OrderStats& stats, const ReadSpec& spec,
                                       const UserOptions& user_options) {
  const Mapping& mapping = spec.mapping;
  const Mapping::Origin& amount = mapping.origin(Field::kAmount);
  const Mapping::Origin& buyer = mapping.origin(Field::kBuyer);
  const Mapping::Origin& seller = mapping.origin(Field::kSeller);
  if (!amount.column || !amount.parts.empty() || mapping.ignores_sign() ||
      is_ignored(*amount.column, spec.layout, user_options))
    return std::nullopt;
  const auto ask = [&](std::string_view finding, std::vector<Option> suggested, std::string party) {
    return Question{
        .reason = fmt::format("the column {} is negative {}", excerpt(amount.name), finding),
        .suggested = std::move(suggested),
        .unchanged = {{"--ignore", option_name(spec.layout, *amount.column)}},
        .party = std::move(party)};
  };
  if (stats.swapped.negative > stats.swapped.positive) {
    return ask("on the rows of --swap-when, so their money would be turned round twice",
               {{"--ignore-sign"}}, seller.column ? buyer.fallback : seller.fallback);
  }
  if (std::optional<std::string> payer = payer_with_minus(stats, mapping)) {
    return ask(
        fmt::format("where {} pays, so the sign may only repeat the direction", excerpt(*payer)),
        {{"--ignore-sign"}}, *payer);
  }
  // On a bank statement only the other party has a column, and the signs are the account holder's.
  if (seller.column && !seller.chosen && !buyer.column && !buyer.chosen &&
      stats.unswapped.negative > stats.unswapped.positive) {
    return ask(
        fmt::format("on most rows, which would take money from each {} and not pay it",
                    excerpt(seller.name)),
        {{"--map", "buyer=" + option_name(spec.layout, *seller.column)}, {"--map", "seller="}},
        seller.fallback);
  }
  return std::nullopt;
}

}  // namespace

void check_direction(const OrderStats& stats, const ReadSpec& spec, const UserOptions& user_options,
                     Questions& questions) {
  const CountedValues& sellers = stats.sellers_of_positive.values();
  const std::string main_seller =
      sellers.empty() ? "" : std::ranges::max_element(sellers, {}, &CountedValue::positive)->text;
  check_each_column<DirectionCheck>(
      stats, spec, [&](const DirectionCheck& column) { return column.direction(main_seller); },
      questions);
  if (std::optional<Question> question = question_signs(stats, spec, user_options))
    questions.push_back(*std::move(question));
}

}  // namespace orderbase::importer
