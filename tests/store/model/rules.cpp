#include "store/model/rules.h"

#include <algorithm>
#include <memory>
#include <tuple>
#include <vector>

namespace orderbase {
namespace {

bool covers(const Rule& rule, const AccountKey& account) {
  return (rule.party ? *rule.party == account.party : account.party.starts_with(*rule.prefix)) &&
         rule.symbol.value_or(account.symbol) == account.symbol;
}

auto specificity_of(const Rule& rule) {
  return std::tuple(rule.party.has_value(), rule.prefix.value_or("").size(),
                    rule.symbol.has_value());
}

// The most specific of the account's rules that give a setting.
std::vector<const Rule*> winners(const std::map<std::string, Rule>& rules,
                                 const AccountKey& account, bool (*gives)(const Rule&)) {
  std::vector<const Rule*> best;
  for (const auto& [name, rule] : rules) {
    if (!gives(rule) || !covers(rule, account)) continue;
    if (!best.empty() && specificity_of(rule) > specificity_of(*best[0])) best.clear();
    if (best.empty() || specificity_of(rule) == specificity_of(*best[0])) best.push_back(&rule);
  }
  return best;
}

bool gives_floor(const Rule& rule) {
  return rule.min_balance || rule.is_exempt;
}

bool gives_decimals(const Rule& rule) {
  return rule.decimals.has_value();
}

}  // namespace

Result<> ModelPolicy::change(const PolicyChange& asked, Timestamp now) {
  if (const auto* rule = std::get_if<Rule>(&asked)) {
    if (rule->party.has_value() == rule->prefix.has_value() || rule->decimals.value_or(0) > 18 ||
        !(gives_floor(*rule) || gives_decimals(*rule))) {
      return Error{ErrorCode::kInvalidParameter};
    }
    rules[rule->name] = *rule;
    return {};
  }
  if (const auto* deletion = std::get_if<DeleteRule>(&asked)) {
    if (rules.erase(deletion->name) == 0) return Error{ErrorCode::kNotFound};
    return {};
  }
  const auto& books = std::get<CloseBooks>(asked);
  if (books.before > now || (books.before < closed_before && !books.reopen))
    return Error{ErrorCode::kInvalidParameter};
  closed_before = books.before;
  return {};
}

std::optional<Decimal> ModelPolicy::floor_of(const AccountKey& account) const {
  std::optional<Decimal> highest;
  for (const Rule* rule : winners(rules, account, gives_floor))
    highest = std::max(highest, rule->min_balance);
  return highest;
}

Result<> ModelPolicy::check_decimals(const Leg& movement, const Decimal& amount) const {
  const auto decimals = static_cast<std::uint64_t>(amount.normalized().scale());
  for (const std::string& party : {movement.from, movement.to}) {
    for (const Rule* rule : winners(rules, {party, movement.symbol}, gives_decimals)) {
      if (decimals <= *rule->decimals) continue;
      return Error{.code = ErrorCode::kTooManyDecimals,
                   .details = std::make_shared<ErrorDetails>(
                       ErrorDetails{.party = party, .symbol = movement.symbol})};
    }
  }
  return {};
}

}  // namespace orderbase
