#include "orders/policy.h"

#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "base/text.h"
#include "orders/limits.h"
#include "orders/validate.h"

namespace orderbase {
namespace {

Result<> check_rule(const Rule& rule) {
  TRY(check_name(rule.name, "name"));
  if (rule.party && rule.prefix) return invalid_parameter("prefix", "cannot be given with party");
  if (!rule.party && !rule.prefix)
    return invalid_parameter("party", "or prefix is required; an empty prefix means everyone");
  if (rule.party) TRY(check_name(*rule.party, "party"));
  if (rule.prefix && !rule.prefix->empty()) TRY(check_name(*rule.prefix, "prefix"));
  if (rule.symbol) TRY(check_name(*rule.symbol, "symbol"));
  if (!rule.min_balance && !rule.is_exempt && !rule.decimals)
    return invalid_parameter("min_balance", "or decimals is required");
  if (rule.decimals > static_cast<std::uint64_t>(Decimal::kMaxScale))
    return invalid_parameter("decimals", fmt::format("must be from 0 to {}", Decimal::kMaxScale));
  return check_amount(rule.min_balance, "min_balance");
}

// Takes rules in rounds, from the most specific to the least. The first round that gives a setting
// decides it.
class LimitsSearch {
 public:
  void take(const Rule& rule) {
    const bool is_first_floor = limits_.min_balance_rule.empty();
    if (!has_floor_ && (rule.min_balance || rule.is_exempt) &&
        (is_first_floor || rule.min_balance > limits_.min_balance)) {
      limits_.min_balance = rule.min_balance;
      limits_.min_balance_rule = rule.name;
    }
    if (!has_decimals_ && rule.decimals &&
        (!limits_.decimals || rule.decimals < limits_.decimals)) {
      limits_.decimals = rule.decimals;
      limits_.decimals_rule = rule.name;
    }
  }

  void end_round() {
    has_floor_ = !limits_.min_balance_rule.empty();
    has_decimals_ = limits_.decimals.has_value();
  }

  const AccountLimits& limits() const { return limits_; }

 private:
  AccountLimits limits_;
  bool has_floor_ = false;
  bool has_decimals_ = false;
};

}  // namespace

Policy::Policy(std::vector<Rule> rules, std::optional<Timestamp> closed_before)
    : rules_(std::move(rules)), closed_before_(closed_before) {
  std::ranges::sort(rules_, {}, &Rule::name);
  for (std::size_t i = 0; i < rules_.size(); ++i) {
    const Rule& rule = rules_[i];
    (rule.party ? by_party_[*rule.party] : by_prefix_[*rule.prefix])
        .emplace(rule.symbol.value_or(""), i);
    if (rule.prefix) prefix_lengths_.insert(rule.prefix->size());
    has_floors_ = has_floors_ || rule.min_balance;
    has_decimals_ = has_decimals_ || rule.decimals;
  }
}

const Rule* Policy::find_rule(std::string_view name) const {
  const auto found = std::ranges::lower_bound(rules_, name, std::less<>(), &Rule::name);
  return found != rules_.end() && found->name == name ? &*found : nullptr;
}

AccountLimits Policy::limits_of(std::string_view party, std::string_view symbol) const {
  LimitsSearch search;
  const auto look_up = [&](const RuleIndex& index, std::string_view key) {
    const auto found = index.find(key);
    if (found == index.end()) return;
    for (const std::string_view wanted : {symbol, std::string_view()}) {
      for (auto [at, end] = found->second.equal_range(wanted); at != end; ++at)
        search.take(rules_[at->second]);
      search.end_round();
    }
  };
  look_up(by_party_, party);
  for (const std::size_t length : prefix_lengths_) {
    if (length <= party.size()) look_up(by_prefix_, party.substr(0, length));
  }
  return search.limits();
}

Result<Policy> Policy::with(const PolicyChange& change, Timestamp now) const {
  if (const auto* rule = std::get_if<Rule>(&change)) return with_rule(*rule);
  if (const auto* deleted = std::get_if<DeleteRule>(&change)) return without_rule(deleted->name);
  return with_books(std::get<CloseBooks>(change), now);
}

Result<Policy> Policy::with_rule(const Rule& rule) const {
  TRY(check_rule(rule));
  std::vector<Rule> rules = rules_;
  std::erase_if(rules, [&](const Rule& other) { return other.name == rule.name; });
  if (rules.size() >= kMaxRules) {
    return Error{ErrorCode::kTooLarge,
                 fmt::format("there are {} rules, which is the limit; one rule with a prefix can "
                             "cover many parties",
                             kMaxRules)};
  }
  rules.push_back(rule);
  return Policy(std::move(rules), closed_before_);
}

Result<Policy> Policy::without_rule(std::string_view name) const {
  std::vector<Rule> rules = rules_;
  if (std::erase_if(rules, [&](const Rule& rule) { return rule.name == name; }) == 0)
    return rule_not_found(name);
  return Policy(std::move(rules), closed_before_);
}

Result<Policy> Policy::with_books(const CloseBooks& books, Timestamp now) const {
  TRY(check_time(books.before, "closed_before"));
  if (books.before > now) {
    return invalid_parameter("closed_before",
                             fmt::format("must not be in the future; it is {}", format_time(now)));
  }
  if (books.before < closed_before_ && !books.reopen) {
    return invalid_parameter(
        "closed_before",
        fmt::format("would reopen the books before {}, which needs \"reopen\": true",
                    format_time(*closed_before_)));
  }
  return Policy(rules_, books.before);
}

Error rule_not_found(std::string_view name) {
  return {ErrorCode::kNotFound, fmt::format("there is no rule {}", excerpt(name))};
}

}  // namespace orderbase
