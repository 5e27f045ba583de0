#include "store/model/audit.h"

#include <set>

#include <gtest/gtest.h>

#include "store/model/answers.h"

namespace orderbase {
namespace {

// Formats a page as one text, so that GoogleTest shows the lines that differ.
std::string text_of(const OrderPage& page) {
  std::string text;
  for (const Order& order : page.orders) text += describe(order) + "\n";
  if (page.total) text += "total " + std::to_string(*page.total) + "\n";
  return text + (page.has_more ? "more" : "end");
}

std::string text_of(const LedgerPage& page) {
  std::string text;
  for (const LedgerEntry& entry : page.entries) {
    text += describe(entry.key) + ": " + describe_fully(entry) + "\n";
  }
  return text + (page.has_more ? "more" : "end");
}

std::string text_of(const AccountPage& page) {
  std::string text;
  for (const Account& account : page.accounts) text += describe(account) + "\n";
  return text + (page.has_more ? "more" : "end");
}

}  // namespace

void Audit::sample() {
  if (orders_.empty()) return;
  const Order& order = any_order();
  EXPECT_EQ(describe(driver_.get(order.id)), describe(order));
  compare(any_list());
  compare(any_list());
  compare(any_ledger());
  const auto by = static_cast<CountBy>(prng_.between(0, 2));
  compare_counts(any_filter(), by);
  const std::string party = any_party();
  compare_balances(party, any_time(50));
  if (prng_.percent(30)) compare(any_accounts());
}

void Audit::everything() {
  std::set<std::string> parties;
  std::set<std::string> tags;
  for (const auto& [id, order] : orders_) {
    ASSERT_EQ(describe(driver_.get(id)), describe(order));
    parties.insert({order.buyer, order.seller});
    tags.insert(order.tags.begin(), order.tags.end());
  }
  const AccountQuery all{.limit = 10'000};
  compare(all);
  for (const Account& account : answers::accounts(orders_, all).accounts)
    parties.insert(account.party);
  for (const std::string& tag : tags)
    compare(ListQuery{.filter = {.tag = tag}, .limit = 1000, .with_total = true});
  std::map<std::string, Decimal> sums;
  for (const std::string& party : parties) {
    if (testing::Test::HasFailure()) return;
    compare(ListQuery{.filter = {.party = party}, .limit = 1000, .with_total = true});
    compare(LedgerQuery{.party = party, .limit = 1000});
    compare_balances(party, std::nullopt);
    for (const Balance& each : must(driver_.store().balances(party, std::nullopt))) {
      sums[each.symbol] += each.balance;
    }
  }
  for (const auto& [symbol, sum] : sums) EXPECT_EQ(sum, Decimal()) << symbol;
}

void Audit::compare(const ListQuery& query) {
  EXPECT_EQ(text_of(must(driver_.store().list(query))), text_of(answers::list(orders_, query)))
      << describe(query);
}

void Audit::compare(const LedgerQuery& query) {
  EXPECT_EQ(text_of(must(driver_.store().entries(query))),
            text_of(answers::entries(orders_, query)))
      << describe(query);
}

void Audit::compare(const AccountQuery& query) {
  const std::string expected = text_of(answers::accounts(orders_, query));
  EXPECT_EQ(text_of(must(driver_.store().accounts(query))), expected) << describe(query);
  EXPECT_EQ(text_of(must(must(driver_.store().ledger_snapshot())->accounts(query))), expected)
      << describe(query);
}

void Audit::compare_counts(const OrderFilter& filter, CountBy by) {
  EXPECT_EQ(describe(must(driver_.store().counts(filter, by))),
            describe(answers::counts(orders_, filter, by)))
      << describe(filter);
}

void Audit::compare_balances(const std::string& party, std::optional<Timestamp> before) {
  EXPECT_EQ(describe_fully(must(driver_.store().balances(party, before))),
            describe_fully(answers::balances(orders_, party, before)))
      << party << " before " << before.value_or(kLatestTime);
}

std::string Audit::any_party() {
  const Order& order = any_order();
  if (!order.legs.empty() && prng_.percent(60)) {
    const Leg& leg = prng_.among(order.legs);
    return prng_.percent(50) ? leg.from : leg.to;
  }
  return prng_.percent(50) ? order.buyer : order.seller;
}

std::optional<Timestamp> Audit::any_time(int percent) {
  if (!prng_.percent(percent)) return std::nullopt;
  const Order& order = any_order();
  const Timestamp time = prng_.percent(50) ? order.created_at : order.updated_at();
  return time + prng_.between(-1, 1);
}

Direction Audit::any_direction() {
  return prng_.percent(50) ? Direction::kNewestFirst : Direction::kOldestFirst;
}

OrderFilter Audit::any_filter() {
  const Order& order = any_order();
  OrderFilter filter{.created = {any_time(30), any_time(30)}};
  while (!filter.buyer && !filter.seller && !filter.party && !filter.ref && !filter.tag) {
    if (!order.tags.empty() && prng_.percent(50)) filter.tag = prng_.among(order.tags);
    if (prng_.percent(25)) filter.buyer = order.buyer;
    if (prng_.percent(25)) filter.seller = order.seller;
    if (prng_.percent(25)) filter.party = prng_.percent(60) ? order.buyer : any_party();
    if (prng_.percent(15)) filter.ref = order.ref;
  }
  while (prng_.percent(25)) filter.types.push_back(any_order().type);
  while (prng_.percent(25)) filter.symbols.push_back(any_order().symbol);
  while (prng_.percent(35)) filter.statuses.push_back(any_order().status());
  if (prng_.percent(3)) filter.symbols.emplace_back("never seen");
  return filter;
}

ListQuery Audit::any_list() {
  ListQuery query{.filter = any_filter(), .direction = any_direction()};
  if (prng_.percent(35)) {
    const Order& last = any_order();
    query.after = {last.created_at, last.id};
  }
  if (prng_.percent(35)) query.skip = prng_.between(1, prng_.percent(70) ? 8 : 150);
  query.limit = prng_.between(1, 12);
  query.with_total = prng_.percent(70);
  return query;
}

LedgerQuery Audit::any_ledger() {
  LedgerQuery query{.party = any_party(), .direction = any_direction()};
  if (prng_.percent(50)) {
    const LedgerPage whole = answers::entries(orders_, {.party = query.party, .limit = 1000});
    if (!whole.entries.empty()) query.after = prng_.among(whole.entries).key;
  }
  while (prng_.percent(30)) query.symbols.push_back(any_order().symbol);
  query.at = {any_time(30), any_time(30)};
  query.limit = prng_.between(1, 20);
  return query;
}

AccountQuery Audit::any_accounts() {
  AccountQuery query{.before = any_time(40)};
  if (prng_.percent(60))
    query.prefix = prng_.one_of({"p", "p1", "1", "s", "stock:", "ann", "张", "z"});
  while (prng_.percent(30)) query.symbols.push_back(any_order().symbol);
  if (prng_.percent(40)) query.after = {any_party(), any_order().symbol};
  query.limit = prng_.between(1, 30);
  return query;
}

void absorb(Orders& copy, const std::vector<Order>& changes) {
  for (const Order& order : changes) {
    if (!copy.contains(order.id) || order.supersedes(copy.at(order.id))) copy[order.id] = order;
  }
}

Lines describe(const Orders& orders) {
  Lines lines;
  for (const auto& [id, order] : orders) lines.push_back(describe(order));
  return lines;
}

}  // namespace orderbase
