// Finds orders that would settle although a column says they are unpaid, cancelled or refunded.

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/checks/column_check.h"
#include "importer/mapping/column_names.h"
#include "importer/values/cells.h"
#include "importer/values/times.h"

namespace orderbase::importer {
namespace {

class StatusCheck : public ColumnCheck {
 public:
  using ColumnCheck::ColumnCheck;

  std::optional<Question> moves_no_money() const {
    const CountedValues values = values_meaning({Meaning::kNoMoney});
    // The user tests this column with --swap-when and has fixed the status, so every row is meant
    // to settle.
    const Mapping::Origin& status = mapping_->origin(Field::kStatus);
    const bool is_decided =
        status.chosen && !status.column &&
        std::ranges::count(mapping_->swap_when(), column_, &Mapping::Predicate::column) > 0;
    if (values.empty() || is_decided) return std::nullopt;
    return ask(fmt::format("has {} on rows that would settle, though such rows move no money",
                           list_values(values)),
               for_each_value("--skip-when", values));
  }

  std::optional<Question> status() const {
    const Mapping::Origin& status = mapping_->origin(Field::kStatus);
    if (status.chosen && !status.column) return std::nullopt;
    // If a status column is mapped, "pending" elsewhere more likely describes a shipment or a
    // refund.
    const bool is_about_payment =
        !status.column ||
        has_any_of(word_, "pay paid financ order transaction zahl 支付 付款 交易");
    if (kind_ == ColumnKind::kCancellation) return flag("cancelled");
    if (kind_ == ColumnKind::kRefund) return holds_amounts() ? refund() : flag("refunded");
    if (kind_ == ColumnKind::kBalanceDue || kind_ == ColumnKind::kBalance) return balance_due();
    if (kind_ == ColumnKind::kPayment || tells_whether_paid()) {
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
    // A word such as "draft" may be a product, so it counts only in a column that looks like
    // statuses.
    const bool has_statuses = (kind_ != ColumnKind::kUnknown ||
                               !values_meaning({Meaning::kPaid, Meaning::kShipped}).empty()) &&
                              kind_ != ColumnKind::kShipment;
    if (!is_about_refunds && is_about_payment && has_statuses) add(Meaning::kUnpaid, "pending");
    add(Meaning::kRefunded, "refunded");
    if (values.empty()) return unknown_statuses();
    const auto is_known = [&](const CountedValue& value) {
      return spec_->statuses->find(value.text).has_value();
    };
    if (!status.column && !of_item_ && kind_ != ColumnKind::kShipment && seen_->blank == 0 &&
        seen_->varying == 0 && std::ranges::all_of(seen_->values.values(), is_known))
      options = {{"--map", "status=" + name_}};
    const CountedValues unknown = values_meaning({Meaning::kNone});
    const bool lists_others = has_statuses && !unknown.empty() && options.front().flag != "--map";
    return ask(fmt::format("has {} on orders that would settle{}", list_values(values),
                           lists_others ? ". Check " + list_values(unknown) + " too" : ""),
               options);
  }

 private:
  // Suggests --status-when, or --skip-when if only some items match or the lifecycle lacks the
  // status.
  Option status_option(std::string_view status, const std::string& predicate) const {
    const std::optional<std::string_view> ours = spec_->statuses->find(status);
    const bool is_per_item = of_item_ || (seen_->varying > 0 && !mapping_->has(Field::kAmount));
    if (!ours || is_per_item) return {"--skip-when", name_ + predicate};
    return {"--status-when", fmt::format("{}:{}{}", *ours, name_, predicate)};
  }

  // Whether the column holds flags or dates under a heading that mentions the payment.
  bool tells_whether_paid() const {
    const CountedValues& values = seen_->values.values();
    const auto is_date = [](const CountedValue& value) { return looks_like_a_date(value.text); };
    return kind_ == ColumnKind::kUnknown && !values.empty() &&
           has_any_of(word_, "payment zahlung pago pagamento betaling оплат 付款 支付 支払 入金") &&
           !has_any_of(word_,
                       "due next plan auto recurring late split partial remind online card cash "
                       "fällig ziel 期限") &&
           (is_flag() || std::ranges::all_of(values, is_date));
  }

  // Checks a column that marks cancelled or refunded orders, either with a yes or with a time or a
  // reason that other orders lack.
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
      // If some cells say no, the remaining texts are reasons for cancelling.
      if (meant.empty() && kind_ == ColumnKind::kCancellation)
        meant = values_meaning({Meaning::kNone});
      for (const CountedValue& value : meant)
        options.push_back(status_option(status, "=" + value.text));
    } else if (seen_->filled > seen_->zero && (seen_->blank > 0 || !meant.empty()) &&
               (kind_ != ColumnKind::kRefund || !mapping_->has(Field::kRefunded))) {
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
    // An account's running balance is not an unpaid one. It soon exceeds an order's amount, or
    // stands beside negative amounts.
    if (kind_ == ColumnKind::kBalance) {
      const auto has_minus = [](const CountedValue& value) { return value.negative > 0; };
      return is_whole && seen_->zero > 0 && seen_->above == 0 && mapping_->swap_when().empty() &&
             std::ranges::none_of(seen_->values.values(), has_minus);
    }
    // If a status column is mapped, an "Amount Due" that is never zero is just the billed amount.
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
    // Exports with a status column often record the time only for card payments.
    const bool has_no_status = !mapping_->has_column(Field::kStatus);
    if (seen_->blank > 0 && (has_no_status || (is_flag() && !is_said_to_be_paid())))
      options.push_back(status_option("pending", "="));
    if (options.empty()) return std::nullopt;
    return ask("says that orders which would settle were never paid", options);
  }

  std::optional<Question> unknown_statuses() const {
    const CountedValues& values = seen_->values.values();
    if (kind_ != ColumnKind::kStatus || mapping_->has_column(Field::kStatus) || values.size() < 2 ||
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
};

std::optional<Question> question_blank_statuses(const OrderStats& stats, const ReadSpec& spec) {
  const Mapping::Origin& status = spec.mapping.origin(Field::kStatus);
  const std::optional<std::string_view> pending = spec.statuses->find("pending");
  const std::uint64_t blank = stats.without_status;
  if (!status.column || status.has_default || blank == 0 || blank == stats.orders || !pending)
    return std::nullopt;
  return Question{
      fmt::format("the column {} is empty for some orders, which may not have been paid",
                  excerpt(status.name)),
      {{"--default", fmt::format("status={}", *pending)}},
      {{"--default", "status=" + status.fallback}}};
}

}  // namespace

void check_status(const OrderStats& stats, const ReadSpec& spec, Questions& questions) {
  check_each_column<StatusCheck>(stats, spec, &StatusCheck::moves_no_money, questions);
  check_each_column<StatusCheck>(stats, spec, &StatusCheck::status, questions);
  if (std::optional<Question> question = question_blank_statuses(stats, spec))
    questions.push_back(*std::move(question));
}

}  // namespace orderbase::importer
