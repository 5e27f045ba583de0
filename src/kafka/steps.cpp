#include "kafka/steps.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "base/text.h"
#include "orders/order.h"

namespace orderbase::kafka {
namespace {

bool has_credit_after_check(std::span<const Accounts> all, std::span<const std::size_t> chosen) {
  std::unordered_set<std::uint64_t> checked;
  for (const std::size_t index : chosen) {
    const auto& [buyer, seller, checks_funds, may_reverse, needs_balance] = all[index];
    if (checked.contains(seller) || (may_reverse && checked.contains(buyer))) return true;
    if (checks_funds) checked.insert(buyer);
    if (checks_funds && may_reverse) checked.insert(seller);
  }
  return false;
}

// A sharded store commits one buyer's creates together, but different buyers' separately. So a
// check of funds never shares a step with a credit to its account. A check can also fail alone,
// while the balance is unknown. So the only creates of its buyer that follow it in the same step
// are those that would then fail too.
std::vector<Step> plan_for_shards(std::span<const Accounts> all,
                                  std::span<const std::size_t> chosen) {
  struct Account {
    std::size_t last_debit = 0;     // the step of its last debit
    std::size_t after_credits = 0;  // the first step after all its credits
    std::size_t after_checks = 0;
  };
  std::unordered_map<std::uint64_t, Account> accounts;
  std::vector<Step> steps;
  for (const std::size_t index : chosen) {
    const Accounts& one = all[index];
    Account* const buyer = &accounts[one.buyer];
    Account* const seller = &accounts[one.seller];
    const std::array debited{buyer, one.may_reverse ? seller : buyer};
    const std::array credited{seller, one.may_reverse ? buyer : seller};

    std::size_t step = 0;
    for (const Account* account : debited)
      step = std::max({step, account->last_debit, one.checks_funds ? account->after_credits : 0});
    for (const Account* account : credited) step = std::max(step, account->after_checks);
    if (!one.needs_balance) step = std::max(step, buyer->after_checks);

    if (step == steps.size()) steps.emplace_back();
    steps[step].indexes.push_back(index);
    for (Account* account : debited) {
      account->last_debit = step;
      if (one.checks_funds) account->after_checks = step + 1;
    }
    for (Account* account : credited)
      account->after_credits = std::max(account->after_credits, step + 1);
  }
  return steps;
}

}  // namespace

Accounts StepPlanner::accounts_of(const CreateOrder& create) const {
  // A sharded store divides a batch by slot, and would otherwise divide a step again.
  const auto number_of = [this](std::string_view name) -> std::uint64_t {
    return is_sharded_ ? slot_of(name) : hash_of(name);
  };
  const bool mirrors = create.on_conflict == OnConflict::kUpdate;
  const bool settles = lifecycle_.settles(create.status ? *create.status : lifecycle_.initial());
  const bool checks_funds = create.require_funds && (mirrors || settles);
  const bool may_reverse = create.amount.sign() < 0 || (mirrors && create.status && !settles) ||
                           (create.refunded && !create.refunded->is_zero());
  return {.buyer = number_of(create.buyer),
          .seller = number_of(create.seller),
          .checks_funds = checks_funds,
          .may_reverse = may_reverse,
          .needs_balance = checks_funds && !mirrors && !may_reverse && !create.amount.is_zero()};
}

std::vector<Step> StepPlanner::plan(std::span<const Accounts> all,
                                    std::span<const std::size_t> chosen) const {
  if (chosen.empty()) return {};
  const bool checks_funds =
      std::ranges::any_of(chosen, [all](std::size_t index) { return all[index].checks_funds; });
  if (checks_funds && is_sharded_) return plan_for_shards(all, chosen);
  return {{.indexes = {chosen.begin(), chosen.end()},
           .is_atomic = checks_funds && has_credit_after_check(all, chosen)}};
}

}  // namespace orderbase::kafka
