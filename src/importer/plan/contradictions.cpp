#include "importer/plan/contradictions.h"

#include <algorithm>
#include <functional>
#include <initializer_list>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/plan/column_names.h"
#include "importer/values/cells.h"
#include "importer/values/currencies.h"
#include "importer/values/meanings.h"
#include "importer/values/times.h"

namespace orderbase::importer {
namespace {

using CountedValue = ValueCounts::Value;
using CountedValues = std::vector<CountedValue>;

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

std::string list_values(const CountedValues& values) {
  std::vector<std::string> texts;
  for (const CountedValue& value : values) texts.push_back(excerpt(value.text));
  return fmt::to_string(fmt::join(texts, ", "));
}

// "from" and "to" give the direction of each row, which "customer" and "store" do not.
bool names_the_payer(const Mapping& mapping) {
  return mapping.has_column(Field::kSeller) &&
         has_any_of(mapping.origin(Field::kBuyer).heading.word,
                    "from sender payer source debtor absender 付款 转出");
}

bool has_the_apis_parties(const Mapping& mapping) {
  return mapping.origin(Field::kBuyer).name == "buyer" &&
         mapping.origin(Field::kSeller).name == "seller";
}

// Weighs one examined column.
class ColumnCheck {
 public:
  ColumnCheck(const ExaminedColumn& examined, const ColumnEvidence& seen, const Reading& reading)
      : column_(examined.column),
        topic_(examined.topic),
        of_item_(reading.layout.columns[examined.column].of_item),
        seen_(&seen),
        reading_(&reading),
        mapping_(&reading.mapping),
        name_(option_name(reading.layout, examined.column)),
        word_(Heading::parse(reading.layout.columns[examined.column].heading).word),
        shown_name_(excerpt(reading.layout.columns[examined.column].name)) {}

  std::optional<Question> finer_ref(std::uint64_t orders_with_several_rows) const {
    const Mapping::Origin& amount = mapping_->origin(Field::kAmount);
    const bool rows_may_be_lines = has_any_of(amount.heading.word, "total order 总 订单") ||
                                   has_any_of(word_, "line item product");
    if (is_chosen(Field::kRef) || amount.chosen || seen_->distinct == 0) return std::nullopt;
    if (seen_->distinct < orders_with_several_rows || (rows_may_be_lines && topic_ != Topic::kId))
      return std::nullopt;
    // A bare id beside a product's name numbers the lines of an order.
    const bool has_products = is_among(mapping_->origin(Field::kItemName).heading.word,
                                       info_of(Field::kItemName).usual_names) ||
                              mapping_->has_column(Field::kItemQuantity);
    if (has_products && (topic_ != Topic::kId || word_ == "id" || rows_may_be_lines))
      return std::nullopt;
    return ask(fmt::format("tells apart rows that have one {}, so each may be an order of its own",
                           excerpt(mapping_->origin(Field::kRef).name)),
               {{"--map", "ref=" + name_}});
  }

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
      if (!may_be_tickers || topic_ != Topic::kCurrency) return std::nullopt;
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

  std::optional<Question> moves_no_money() const {
    const CountedValues values = values_meaning({Meaning::kNoMoney});
    // The user has read this column, and has said that every row settles.
    const Mapping::Origin& status = mapping_->origin(Field::kStatus);
    const bool is_decided =
        status.chosen && !status.column &&
        std::ranges::count(mapping_->swap_when(), column_, &Mapping::Test::column) > 0;
    if (values.empty() || is_decided) return std::nullopt;
    return ask(fmt::format("has {} on rows that would settle, though such rows move no money",
                           list_values(values)),
               for_each_value("--skip-when", values));
  }

  std::optional<Question> status() const {
    const Mapping::Origin& status = mapping_->origin(Field::kStatus);
    if (status.chosen && !status.column) return std::nullopt;
    // Beside a status, another "pending" is more likely a parcel's or a refund's.
    const bool is_about_payment =
        !status.column ||
        has_any_of(word_, "pay paid financ order transaction zahl 支付 付款 交易");
    if (topic_ == Topic::kCancellation) return flag("cancelled");
    if (topic_ == Topic::kRefund) return holds_amounts() ? refund() : flag("refunded");
    if (topic_ == Topic::kBalanceDue || topic_ == Topic::kBalance) return balance_due();
    if (topic_ == Topic::kPayment || tells_whether_paid()) {
      if (std::optional<Question> question = payment()) return question;
    }
    const bool is_about_refunds = has_any_of(word_, "refund return 退");
    std::vector<Option> options;
    CountedValues values;
    const auto add = [&](Meaning meaning, std::string_view ours) {
      for (const CountedValue& value : values_meaning({meaning})) {
        options.push_back(status_option(ours, "=" + value.text));
        values.push_back(value);
      }
    };
    if (!is_about_refunds) add(Meaning::kCancelled, "cancelled");
    // Under any heading, a lone "draft" may be a beer.
    const bool has_statuses = (topic_ != Topic::kUnknown ||
                               !values_meaning({Meaning::kPaid, Meaning::kShipped}).empty()) &&
                              topic_ != Topic::kShipment;
    if (!is_about_refunds && is_about_payment && has_statuses) add(Meaning::kUnpaid, "pending");
    add(Meaning::kRefunded, "refunded");
    if (values.empty()) return unknown_statuses();
    const auto is_known = [&](const CountedValue& value) {
      return reading_->statuses->find(value.text).has_value();
    };
    if (!status.column && !of_item_ && topic_ != Topic::kShipment && seen_->blank == 0 &&
        seen_->varying == 0 && std::ranges::all_of(seen_->values.values(), is_known))
      options = {{"--map", "status=" + name_}};
    const CountedValues unknown = values_meaning({Meaning::kNone});
    const bool lists_others = has_statuses && !unknown.empty() && options.front().flag != "--map";
    return ask(fmt::format("has {} on orders that would settle{}", list_values(values),
                           lists_others ? ". Check " + list_values(unknown) + " too" : ""),
               options);
  }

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

  // `main_seller` is the party to follow where sellers have a column.
  std::optional<Question> direction(const std::string& main_seller) const {
    const bool has_buyer = mapping_->has_column(Field::kBuyer);
    const bool has_seller = mapping_->has_column(Field::kSeller);
    if (of_item_ || !mapping_->swap_when().empty() || names_the_payer(*mapping_) ||
        has_the_apis_parties(*mapping_))
      return std::nullopt;
    // The party without a column is the one whose file it is.
    const bool owner_pays =
        !has_buyer && (has_seller || mapping_->origin(Field::kBuyer).is_constant);
    CountedValues against = has_buyer && has_seller && !has_both_directions()
                                ? CountedValues()
                                : against_the_flow(owner_pays);
    if (against.empty() && topic_ != Topic::kRefund && topic_ != Topic::kCancellation) {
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
  bool is_chosen(Field field) const { return mapping_->origin(field).chosen; }

  Question ask(std::string_view finding, std::vector<Option> suggested) const {
    return {fmt::format("the column {} {}", shown_name_, finding),
            std::move(suggested),
            {{"--ignore", name_}}};
  }

  // None in a column of free text.
  CountedValues values_meaning(std::initializer_list<Meaning> meanings) const {
    constexpr std::size_t kLongestValue = 40;
    CountedValues found;
    if (seen_->values.is_overfull() && topic_ == Topic::kUnknown) return found;
    for (const CountedValue& value : seen_->values.values()) {
      if (value.text.size() <= kLongestValue && check_name(value.text, "") &&
          std::ranges::count(meanings, meaning_here(value.text)) > 0)
        found.push_back(value);
    }
    return found;
  }

  bool has_value_meaning(Meaning meaning) const {
    return std::ranges::any_of(seen_->values.values(), [&](const CountedValue& value) {
      return meaning_of(value.text) == meaning;
    });
  }

  // A letter or a sign is a direction only under such a heading, or as a type among such letters.
  bool has_direction_letters() const {
    const auto is_another_letter = [](const CountedValue& value) {
      return value.text.size() == 1 && !is_among(value.text, "C H I + D S O B");
    };
    return topic_ == Topic::kDirection ||
           (is_among(word_, "type transactiontype indicator") &&
            std::ranges::none_of(seen_->values.values(), is_another_letter));
  }

  Meaning meaning_here(const std::string& text) const {
    if (text.size() == 1 && has_direction_letters()) {
      const bool has_buys = seen_->values.has("B");
      if (is_among(text, "C H I +") || (text == "S" && has_buys)) return Meaning::kMoneyIn;
      if (is_among(text, "D S O B")) return Meaning::kMoneyOut;
    }
    const std::string lower = lower_case(text);
    // What an invoice is called until it is paid.
    if (is_among(lower, "open sent issued viewed outstanding") &&
        (word_.starts_with("invoicestat") || has_value_meaning(Meaning::kPaid)))
      return Meaning::kUnpaid;
    const Meaning meaning = meaning_of(text);
    // A parcel is sent, pending or returned, whatever became of the money.
    if (topic_ == Topic::kShipment && meaning != Meaning::kCancelled &&
        meaning != Meaning::kRefunded)
      return Meaning::kShipped;
    // What has failed in a note or in a parcel's status is seldom the payment.
    const bool may_be_about_a_parcel =
        topic_ == Topic::kShipment ||
        (topic_ == Topic::kUnknown && text.find(' ') != std::string::npos &&
         !has_any_of(lower, "pay card charge order transaction zahl"));
    if (meaning == Meaning::kCancelled && may_be_about_a_parcel &&
        !has_any_of(lower, "cancel void storn annul anula 取消 キャンセル 취소 отмен"))
      return Meaning::kNone;
    return meaning;
  }

  std::vector<Option> for_each_value(const std::string& flag, const CountedValues& values) const {
    std::vector<Option> options;
    for (const CountedValue& value : values) options.push_back({flag, name_ + "=" + value.text});
    return options;
  }

  // Where only some items are meant, or the lifecycle lacks the status, the rows are left out.
  Option status_option(std::string_view status, const std::string& test) const {
    const std::optional<std::string_view> ours = reading_->statuses->find(status);
    const bool is_per_item = of_item_ || (seen_->varying > 0 && !mapping_->has(Field::kAmount));
    if (!ours || is_per_item) return {"--skip-when", name_ + test};
    return {"--status-when", fmt::format("{}:{}{}", *ours, name_, test)};
  }

  bool is_flag() const {
    const std::size_t count = seen_->values.values().size();
    return count > 0 && values_meaning({Meaning::kYes, Meaning::kNo}).size() == count;
  }

  // Flags or dates, under a heading that only mentions the payment.
  bool tells_whether_paid() const {
    const CountedValues& values = seen_->values.values();
    const auto is_date = [](const CountedValue& value) { return looks_like_a_date(value.text); };
    return topic_ == Topic::kUnknown && !values.empty() &&
           has_any_of(word_, "payment zahlung pago pagamento betaling оплат 付款 支付 支払 入金") &&
           !has_any_of(word_,
                       "due next plan auto recurring late split partial remind online card cash "
                       "fällig ziel 期限") &&
           (is_flag() || std::ranges::all_of(values, is_date));
  }

  bool holds_amounts() const {
    return seen_->numbers > 0 && !is_flag() && !word_.ends_with("at") &&
           !has_any_of(word_, "date time");
  }

  // A yes, or a time or a reason where most have none.
  std::optional<Question> flag(std::string_view status) const {
    std::vector<Option> options;
    CountedValues meant = values_meaning({Meaning::kYes, Meaning::kCancelled, Meaning::kRefunded});
    const CountedValues noes = values_meaning({Meaning::kNo, Meaning::kNotUndone});
    if (seen_->zero > 0 && seen_->numbers > 0 && !is_flag()) {
      options.push_back(status_option(status, "!=0"));
    } else if (!is_flag() && meant.empty() && noes.size() == 1 && seen_->blank == 0) {
      if (seen_->values.values().size() == 1) return std::nullopt;
      options.push_back(status_option(status, "!=" + noes.front().text));
    } else if (is_flag() || !noes.empty()) {
      // Beside a no, these are the reasons.
      if (meant.empty() && topic_ == Topic::kCancellation) meant = values_meaning({Meaning::kNone});
      for (const CountedValue& value : meant)
        options.push_back(status_option(status, "=" + value.text));
    } else if (seen_->filled > seen_->zero && (seen_->blank > 0 || !meant.empty()) &&
               (topic_ != Topic::kRefund || !mapping_->has(Field::kRefunded))) {
      options.push_back(status_option(status, "!="));
    }
    if (options.empty()) return std::nullopt;
    return ask(fmt::format("says that orders which would settle were {}", status), options);
  }

  std::optional<Question> refund() const {
    if (mapping_->has(Field::kRefunded) || mapping_->has(Field::kItemRefunded) ||
        is_chosen(Field::kRefunded) || has_any_of(word_, "id number 号"))
      return std::nullopt;
    return ask("looks like refunds, which would be left out",
               {{"--map", (seen_->summed > 0 ? "item.refunded=" : "refunded=") + name_}});
  }

  std::optional<Question> balance_due() const {
    if (is_said_to_be_paid() || !is_unpaid_balance()) return std::nullopt;
    return ask("says that orders which would settle are still to be paid",
               {status_option("pending", "!=0")});
  }

  bool is_unpaid_balance() const {
    const bool is_whole = seen_->equal_to_amount > 0 && 2 * seen_->above <= seen_->compared;
    // An account's balance soon exceeds an amount, or follows one with a minus.
    if (topic_ == Topic::kBalance) {
      const auto has_minus = [](const CountedValue& value) { return value.negative > 0; };
      return is_whole && seen_->zero > 0 && seen_->above == 0 && mapping_->swap_when().empty() &&
             std::ranges::none_of(seen_->values.values(), has_minus);
    }
    // Beside a status, an amount due that never falls is the amount that was billed.
    if (mapping_->has_column(Field::kStatus) && has_any_of(word_, "amountdue dueamount"))
      return is_whole && seen_->zero + seen_->blank > 0;
    const bool is_in_part = seen_->numbers > 0 && seen_->filled > seen_->zero && seen_->above == 0;
    return is_whole || (is_in_part && !has_any_of(word_, "remaining"));
  }

  bool is_said_to_be_paid() const {
    return has_any_of(mapping_->origin(Field::kStatus).heading.word, "financial payment 支付");
  }

  std::optional<Question> payment() const {
    std::vector<Option> options;
    if (is_flag()) {
      for (const CountedValue& value : values_meaning({Meaning::kNo}))
        options.push_back(status_option("pending", "=" + value.text));
    } else if (seen_->zero > 0 && !is_said_to_be_paid()) {
      options.push_back(status_option("pending", "=0"));
    }
    // Exports that have a status often record the time only of payments by card.
    const bool has_no_status = !mapping_->has_column(Field::kStatus);
    if (seen_->blank > 0 && (has_no_status || (is_flag() && !is_said_to_be_paid())))
      options.push_back(status_option("pending", "="));
    if (options.empty()) return std::nullopt;
    return ask("says that orders which would settle were never paid", options);
  }

  std::optional<Question> unknown_statuses() const {
    const CountedValues& values = seen_->values.values();
    if (topic_ != Topic::kStatus || mapping_->has_column(Field::kStatus) || values.size() < 2 ||
        !mapping_->status_when().empty() ||
        values_meaning({Meaning::kPaid, Meaning::kShipped, Meaning::kNotUndone}).size() ==
            values.size())
      return std::nullopt;
    return ask(
        fmt::format("looks like a status, but orders with each of {} would settle. Give {} "
                    "for each that should not",
                    list_values(values), shell_words({status_option("cancelled", "=VALUE")})),
        {});
  }

  bool looks_like_the_total() const {
    const Mapping::Origin& amount = mapping_->origin(Field::kAmount);
    const bool is_numeric = 2 * seen_->numbers > seen_->compared;
    const bool is_near = 2 * seen_->near > seen_->compared;
    const bool amount_is_vague = !has_any_of(amount.heading.word, "total gross paid 总 实付");
    const bool is_above = 2 * seen_->above > seen_->compared && holds_amounts();
    switch (topic_) {
      case Topic::kPayment: {
        const bool names_money =
            has_any_of(word_, "amount total sum betrag montant importe 金额 实付 已付") ||
            is_among(word_, "paid bezahlt");
        return !is_flag() && (is_near || (is_numeric && names_money && !is_above));
      }
      case Topic::kBalanceDue:
        return amount_is_vague && is_near && is_above;
      case Topic::kFinalTotal:
        // The mapped amount may be that of one unit.
        return amount.column ? is_near || (is_above && amount_is_vague) : is_numeric && !is_flag();
      case Topic::kTotal:
        // A cost below the amount is the seller's, and a small total of items is their count.
        if (has_any_of(word_, "cost") && !is_above) return false;
        if (!is_near && has_any_of(word_, "totalitems totalproducts totallines")) return false;
        if (!amount.column) return is_numeric;
        return (is_near || (is_above && mapping_->has_column(Field::kItemQuantity))) &&
               amount_is_vague && has_any_of(word_, "total");
      case Topic::kUnknown:
        return amount_is_vague && seen_->marked_up == seen_->differing &&
               2 * seen_->marked_up > seen_->compared && !has_any_of(word_, "price preis prix 价");
      default:
        return false;
    }
  }

  // Beside a buyer and a seller, Buy and Sell only say which of them came second.
  bool has_both_directions() const {
    const CountedValues in = values_meaning({Meaning::kMoneyIn});
    const CountedValues out = values_meaning({Meaning::kMoneyOut});
    return topic_ == Topic::kDirection && !in.empty() && !out.empty() && !seen_->values.has("B") &&
           !has_any_of(lower_case(list_values(out)), "buy bought 买");
  }

  // Credit and Debit as kinds of card.
  bool has_payment_methods(bool is_named) const {
    const std::string values = lower_case(list_values(seen_->values.values()));
    return topic_ != Topic::kDirection && has_any_of(values, "credit debit") &&
           (is_among(word_, "payment card") ||
            (!is_named && has_any_of(values, "cash visa mastercard amex paypal voucher")));
  }

  // Nothing where the signs already tell money in from money out.
  CountedValues against_the_flow(bool owner_pays) const {
    const CountedValues in = values_meaning({Meaning::kMoneyIn});
    const CountedValues out = values_meaning({Meaning::kMoneyOut});
    const CountedValues& against = owner_pays ? in : out;
    const CountedValues& along = owner_pays ? out : in;
    const bool is_named = topic_ == Topic::kDirection || has_any_of(word_, "type action 类型");
    if (!are_mostly_positive(against) || (!along.empty() && !are_mostly_positive(along))) return {};
    if (has_payment_methods(is_named)) return {};
    // A receipt may be sent too.
    if (along.empty() && has_any_of(word_, "receipt invoice mail deliver notif") &&
        has_any_of(lower_case(list_values(against)), "sent send"))
      return {};
    // With nothing but buys, the file may be a list of a shop's sales.
    if (along.empty() &&
        (!is_named || has_any_of(lower_case(list_values(against)), "buy bought 买")))
      return {};
    if (!is_named && 2 * (orders_with(in) + orders_with(out)) <= seen_->filled) return {};
    return against;
  }

  std::size_t column_;
  Topic topic_;
  bool of_item_;
  const ColumnEvidence* seen_;
  const Reading* reading_;
  const Mapping* mapping_;
  std::string name_;
  std::string word_;
  std::string shown_name_;
};

template <typename Check>
void check_each_column(const OrderEvidence& evidence, const Reading& reading, const Check& check,
                       Questions& questions) {
  for (std::size_t i = 0; i < evidence.columns.size(); ++i) {
    const ColumnCheck column(reading.examined[i], evidence.columns[i], reading);
    if (std::optional<Question> question = std::invoke(check, column))
      questions.push_back(*std::move(question));
  }
}

std::optional<Question> question_stray_currency(const OrderEvidence& evidence,
                                                const Reading& reading) {
  const Mapping::Origin& symbol = reading.mapping.origin(Field::kSymbol);
  if (evidence.stray_symbol.empty() || symbol.chosen) return std::nullopt;
  const std::string& written = evidence.stray_currency;
  if (written.empty() && has_the_apis_parties(reading.mapping)) return std::nullopt;
  const std::string code(written.empty() ? "USD" : likeliest_code(written));
  return Question{
      fmt::format("the column {} has {}, which is no currency, but the amounts are in {}",
                  excerpt(symbol.name), excerpt(evidence.stray_symbol),
                  written.empty() ? "that of its price, such as USD" : written),
      {symbol.has_default ? Option{"--map", "symbol="} : Option{"--set", "symbol=" + code}},
      {{"--map", "symbol=" + option_name(reading.layout, symbol.column.value())}}};
}

std::optional<Question> question_blank_statuses(const OrderEvidence& evidence,
                                                const Reading& reading) {
  const Mapping::Origin& status = reading.mapping.origin(Field::kStatus);
  const std::optional<std::string_view> pending = reading.statuses->find("pending");
  const std::uint64_t blank = evidence.without_status;
  if (!status.column || status.has_default || blank == 0 || blank == evidence.orders || !pending)
    return std::nullopt;
  return Question{
      fmt::format("the column {} is empty for some orders, which may not have been paid",
                  excerpt(status.name)),
      {{"--default", fmt::format("status={}", *pending)}},
      {{"--default", "status=" + status.fallback}}};
}

// The party that pays on most rows with a minus, if its own file would show its payments so.
std::optional<std::string> payer_with_minus(const OrderEvidence& evidence, const Mapping& mapping) {
  const CountedValues& payers = evidence.buyers_of_negative.values();
  if (payers.empty() || !mapping.has_column(Field::kSeller) || has_the_apis_parties(mapping))
    return std::nullopt;
  const CountedValue& payer = *std::ranges::max_element(payers, {}, &CountedValue::negative);
  const auto sells = [&](const CountedValue& party) {
    return evidence.sellers_of_positive.has(party.text);
  };
  const bool is_owner =
      names_the_payer(mapping)
          ? sells(payer) || std::ranges::none_of(evidence.sellers_of_negative.values(), sells)
          : sells(payer) && 2 * payer.negative > orders_with(payers);
  return is_owner ? std::optional(payer.text) : std::nullopt;
}

std::optional<Question> question_signs(const OrderEvidence& evidence, const Reading& reading,
                                       const Choices& choices) {
  const Mapping& mapping = reading.mapping;
  const Mapping::Origin& amount = mapping.origin(Field::kAmount);
  const Mapping::Origin& buyer = mapping.origin(Field::kBuyer);
  const Mapping::Origin& seller = mapping.origin(Field::kSeller);
  if (!amount.column || !amount.parts.empty() || mapping.ignores_sign() ||
      is_ignored(*amount.column, reading.layout, choices))
    return std::nullopt;
  const auto ask = [&](std::string_view finding, std::vector<Option> suggested, std::string party) {
    return Question{
        .reason = fmt::format("the column {} is negative {}", excerpt(amount.name), finding),
        .suggested = std::move(suggested),
        .unchanged = {{"--ignore", option_name(reading.layout, *amount.column)}},
        .party = std::move(party)};
  };
  if (evidence.swapped.negative > evidence.swapped.positive) {
    return ask("on the rows of --swap-when, so their money would be turned round twice",
               {{"--ignore-sign"}}, seller.column ? buyer.fallback : seller.fallback);
  }
  if (std::optional<std::string> payer = payer_with_minus(evidence, mapping)) {
    return ask(
        fmt::format("where {} pays, so the sign may only repeat the direction", excerpt(*payer)),
        {{"--ignore-sign"}}, *payer);
  }
  // A bank's statement: the other party has a column, and the signs are the holder's.
  if (seller.column && !seller.chosen && !buyer.column && !buyer.chosen &&
      evidence.unswapped.negative > evidence.unswapped.positive) {
    return ask(
        fmt::format("on most rows, which would take money from each {} and not pay it",
                    excerpt(seller.name)),
        {{"--map", "buyer=" + option_name(reading.layout, *seller.column)}, {"--map", "seller="}},
        seller.fallback);
  }
  return std::nullopt;
}

}  // namespace

Questions question_mapping(const OrderEvidence& evidence, const Reading& reading) {
  Questions questions;
  if (const Mapping::Origin& amount = reading.mapping.origin(Field::kAmount); amount.rival) {
    const auto choose = [&](std::size_t column) {
      return std::vector<Option>{{"--map", "amount=" + option_name(reading.layout, column)}};
    };
    questions.push_back(
        {fmt::format("the column {} may be the amount, in place of {}",
                     excerpt(reading.layout.columns[*amount.rival].name), excerpt(amount.name)),
         choose(*amount.rival), choose(amount.column.value())});
  }
  check_each_column(
      evidence, reading,
      [&](const ColumnCheck& column) { return column.finer_ref(evidence.with_several_rows); },
      questions);
  return questions;
}

Questions question_money(const OrderEvidence& evidence, const Reading& reading,
                         const Choices& choices) {
  Questions questions;
  if (reading.mapping.is_own_export()) return questions;
  const auto add = [&](std::optional<Question> question) {
    if (question) questions.push_back(*std::move(question));
  };
  check_each_column(evidence, reading, &ColumnCheck::currency, questions);
  add(question_stray_currency(evidence, reading));
  check_each_column(evidence, reading, &ColumnCheck::moves_no_money, questions);
  check_each_column(evidence, reading, &ColumnCheck::status, questions);
  add(question_blank_statuses(evidence, reading));
  check_each_column(evidence, reading, &ColumnCheck::total, questions);
  const CountedValues& sellers = evidence.sellers_of_positive.values();
  const std::string main_seller =
      sellers.empty() ? "" : std::ranges::max_element(sellers, {}, &CountedValue::positive)->text;
  check_each_column(
      evidence, reading, [&](const ColumnCheck& column) { return column.direction(main_seller); },
      questions);
  add(question_signs(evidence, reading, choices));
  return questions;
}

}  // namespace orderbase::importer
