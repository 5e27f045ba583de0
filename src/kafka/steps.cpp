#include "kafka/steps.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/text.h"
#include "orders/decide.h"
#include "orders/order.h"
#include "orders/postings.h"

namespace orderbase::kafka {
namespace {

bool has_credit_after_check(std::span<const Accounts> all, std::span<const std::size_t> chosen) {
  std::unordered_set<std::uint64_t> checked;
  for (const std::size_t index : chosen) {
    const Accounts& one = all[index];
    const auto was_checked = [&](std::uint64_t party) { return checked.contains(party); };
    if (std::ranges::any_of(one.credited, was_checked)) return true;
    checked.insert(one.checked.begin(), one.checked.end());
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
    std::size_t step = one.needs_balance ? 0 : accounts[one.buyer].after_checks;
    for (const std::uint64_t party : one.debited) step = std::max(step, accounts[party].last_debit);
    for (const std::uint64_t party : one.checked)
      step = std::max(step, accounts[party].after_credits);
    for (const std::uint64_t party : one.credited)
      step = std::max(step, accounts[party].after_checks);

    if (step == steps.size()) steps.emplace_back();
    steps[step].indexes.push_back(index);
    for (const std::uint64_t party : one.debited) accounts[party].last_debit = step;
    for (const std::uint64_t party : one.checked) accounts[party].after_checks = step + 1;
    for (const std::uint64_t party : one.credited)
      accounts[party].after_credits = std::max(accounts[party].after_credits, step + 1);
  }
  return steps;
}

}  // namespace

// A sharded store divides a batch by slot, and would otherwise divide a step again.
std::uint64_t StepPlanner::number_of(std::string_view party) const {
  return is_sharded_ ? slot_of(party) : hash_of(party);
}

Accounts StepPlanner::accounts_of(const CreateOrder& create, const Policy& policy) const {
  Accounts accounts{.buyer = number_of(create.buyer)};
  accounts.debited.push_back(accounts.buyer);
  if (create.on_conflict == OnConflict::kUpdate) {
    add_mirrored(create, policy, accounts);
  } else if (create.legs || create.require_funds || policy.has_floors() ||
             create.amount.sign() < 0) {
    add_new(create, policy, accounts);
  } else {
    accounts.credited.push_back(number_of(create.seller));
  }
  return accounts;
}

// A repeat changes no account, so the create is decided as a new order.
void StepPlanner::add_new(const CreateOrder& create, const Policy& policy,
                          Accounts& accounts) const {
  const Result<Decision> decision =
      decide(Command(create), {.now = system_time(), .policy = &policy}, lifecycle_);
  if (!decision) return;
  for (const AccountChange& change : account_changes(decision->order, 0, {})) {
    const int sign = change.available().sign();
    if (sign > 0) accounts.credited.push_back(number_of(change.party));
    if (sign < 0 && change.party != create.buyer)
      accounts.debited.push_back(number_of(change.party));
  }
  for (const Guard& guard : decision->guards) {
    accounts.checked.push_back(number_of(guard.party));
    accounts.needs_balance = accounts.needs_balance || guard.party == create.buyer;
  }
}

// The stored order is unknown, so this lists all that the update could do.
void StepPlanner::add_mirrored(const CreateOrder& create, const Policy& policy,
                               Accounts& accounts) const {
  const auto add_movement = [&](std::string_view from, std::string_view to,
                                std::string_view symbol) {
    accounts.debited.push_back(number_of(from));
    accounts.credited.push_back(number_of(to));
    if (create.require_funds || (policy.has_floors() && policy.limits_of(from, symbol).min_balance))
      accounts.checked.push_back(accounts.debited.back());
  };
  const auto is_refunded = [](const auto& one) { return one.refunded && !one.refunded->is_zero(); };
  const bool may_reverse = create.amount.sign() < 0 || is_refunded(create) ||
                           (create.status && !lifecycle_.settles(*create.status));
  accounts.credited.push_back(accounts.buyer);  // it may release a hold
  add_movement(create.buyer, create.seller, create.symbol);
  if (may_reverse) add_movement(create.seller, create.buyer, create.symbol);
  for (const LegRequest& leg : create.legs.value_or(std::vector<LegRequest>())) {
    const std::string& from = leg.from ? *leg.from : create.seller;
    const std::string& symbol = leg.symbol ? *leg.symbol : create.symbol;
    add_movement(from, leg.to, symbol);
    if (may_reverse || is_refunded(leg)) add_movement(leg.to, from, symbol);
  }
  accounts.may_check_others = create.require_funds || policy.has_floors();
}

std::vector<Step> StepPlanner::plan(std::span<const Accounts> all,
                                    std::span<const std::size_t> chosen) const {
  if (chosen.empty()) return {};
  const auto checks = [all](std::size_t index) { return !all[index].checked.empty(); };
  const bool checks_funds = std::ranges::any_of(chosen, checks);
  if (checks_funds && is_sharded_) return plan_for_shards(all, chosen);
  const auto may_check_others = [all](std::size_t index) { return all[index].may_check_others; };
  const bool is_atomic = !is_sharded_ && chosen.size() > 1 &&
                         (std::ranges::any_of(chosen, may_check_others) ||
                          (checks_funds && has_credit_after_check(all, chosen)));
  return {{.indexes = {chosen.begin(), chosen.end()}, .is_atomic = is_atomic}};
}

}  // namespace orderbase::kafka
