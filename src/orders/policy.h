#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/decimal.h"
#include "base/result.h"
#include "base/time.h"

// A store's policy is its rules for accounts and the time before which its books are closed. The
// store keeps it, and decide() applies it to each write.
namespace orderbase {

struct Rule {
  std::string name;
  // A rule has exactly one of these two. An empty prefix means everyone.
  std::optional<std::string> party;
  std::optional<std::string> prefix;
  std::optional<std::string> symbol;  // none means all
  std::optional<Decimal> min_balance;
  bool is_exempt = false;  // it has `"min_balance": null`, which lifts the floors of wider rules
  std::optional<std::uint64_t> decimals;
};

struct DeleteRule {
  std::string name;
};

struct CloseBooks {
  std::optional<Timestamp> before;  // none opens all of them
  bool reopen = false;              // allows the time to move back
};

// A Rule is added, or replaces the one with its name.
using PolicyChange = std::variant<Rule, DeleteRule, CloseBooks>;

// What the rules say about one account. The names point into the policy.
struct AccountLimits {
  std::optional<Decimal> min_balance;
  std::string_view min_balance_rule;
  std::optional<std::uint64_t> decimals;
  std::string_view decimals_rule;
};

// It never changes, so threads can share it.
class Policy {
 public:
  Policy() = default;
  // The rules must be valid, with distinct names.
  Policy(std::vector<Rule> rules, std::optional<Timestamp> closed_before);

  const std::vector<Rule>& rules() const { return rules_; }  // sorted by name
  const Rule* find_rule(std::string_view name) const;
  std::optional<Timestamp> closed_before() const { return closed_before_; }
  // Whether any rule gives that setting.
  bool has_floors() const { return has_floors_; }
  bool has_decimals() const { return has_decimals_; }

  // For each setting, the most specific rule that gives it wins: by party, then by the longest
  // prefix, and then with a symbol. Of two that are as specific, the stricter one wins.
  AccountLimits limits_of(std::string_view party, std::string_view symbol) const;

  // The policy after a change, or the reason to refuse it. `now` is the store's clock.
  Result<Policy> with(const PolicyChange& change, Timestamp now) const;

 private:
  // Positions in `rules_`, by party or prefix, and then by symbol. An empty symbol stands for all.
  using RuleIndex =
      std::map<std::string, std::multimap<std::string, std::size_t, std::less<>>, std::less<>>;

  Result<Policy> with_rule(const Rule& rule) const;
  Result<Policy> without_rule(std::string_view name) const;
  Result<Policy> with_books(const CloseBooks& books, Timestamp now) const;

  std::vector<Rule> rules_;
  std::optional<Timestamp> closed_before_;
  RuleIndex by_party_;
  RuleIndex by_prefix_;
  std::set<std::size_t, std::greater<>> prefix_lengths_;
  bool has_floors_ = false;
  bool has_decimals_ = false;
};

Error rule_not_found(std::string_view name);

}  // namespace orderbase
