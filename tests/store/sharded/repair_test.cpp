#include <algorithm>
#include <map>

#include "store/model/audit.h"
#include "store/model/workload.h"
#include "store/sharded/fixture.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

enum class Damage : std::uint8_t { kMissing, kAltered, kExtra };

// Changes the row's last cell, which is a time or a text.
Row altered(Row row) {
  if (auto* text = std::get_if<std::string>(&row.back())) {
    *text += "1";
  } else {
    row.back() = number_in(row.back()) + 1;
  }
  return row;
}

Row misplaced(const Table& table, Row row) {
  Cell& cell = row[std::min<std::size_t>(table.key_size - 1, 3)];
  cell = std::holds_alternative<std::string>(cell) ? Cell(text_in(cell) + "x")
                                                   : Cell(number_in(cell) + (1U << 30));
  return row;
}

class Repair : public ShardedTest {
 protected:
  using ShardedTest::ShardedTest;

  void plant(Shard shard, const Table& table, const Row& row, Damage damage) const {
    edit(shard, [&](Transaction& open) {
      if (damage == Damage::kMissing) return open.erase(table, table.key_of(row));
      open.put(table, damage == Damage::kAltered ? altered(row) : misplaced(table, row));
    });
  }

  VerifyReport verify(const VerifyOptions& options = {}) {
    return must(store().verify({}, options));
  }
};

class TinyRepair : public Repair {
 protected:
  TinyRepair() : Repair(kTinyShape) {}
};

TEST_F(Repair, EachPlantedRowIsOneDifference) {
  put(create({.ref = "r", .status = "paid"}));
  settle();
  for (const Table* table : {&kRefs, &kLists, &kLedger, &kCopies, &kRefLookup}) {
    for (const Damage damage : {Damage::kMissing, Damage::kAltered, Damage::kExtra}) {
      Shard shard = 0;
      while (rows_of(shard, *table).empty()) ++shard;
      const Rows before = rows_of(shard, *table);
      plant(shard, *table, before.front(), damage);
      const VerifyReport found = verify();
      ASSERT_EQ(found.differences, 1U) << table->name << static_cast<int>(damage);
      EXPECT_TRUE(found.examples[0].description.starts_with(table->name));
      EXPECT_EQ(found.repaired, 0U);
      EXPECT_EQ(verify({.repairs = true}).repaired, 1U);
      EXPECT_EQ(rows_of(shard, *table), before);
    }
  }
}

TEST_F(Repair, EachPlantedRowOfAHoldATagOrAnExpiryIsOneDifference) {
  put(create({.hold = true, .expires_at = kNow + 5, .tags = Lines{"gift"}}));
  put(create({.hold = true}));
  settle();
  const std::map<const Table*, std::string> kinds{
      {&kHolds, "hold"}, {&kTags, "tag"}, {&kStubs, "copy"}, {&kDue, "expiry"}};
  for (const auto& [table, what] : kinds) {
    for (const Damage damage : {Damage::kMissing, Damage::kAltered, Damage::kExtra}) {
      SCOPED_TRACE(what + std::to_string(static_cast<int>(damage)));
      Shard shard = 0;
      while (rows_of(shard, *table).empty()) ++shard;
      const Rows before = rows_of(shard, *table);
      plant(shard, *table, before.front(), damage);
      const VerifyReport found = verify();
      ASSERT_EQ(found.differences, 1U);
      EXPECT_EQ(found.examples[0].what, what);
      EXPECT_EQ(verify({.repairs = true}).repaired, 1U);
      EXPECT_EQ(rows_of(shard, *table), before);
    }
  }
}

TEST_F(Repair, WhatLetsReadsSkipHoldsAndDueOrdersIsChecked) {
  const OrderId id = put(create({.hold = true, .expires_at = kNow})).id;
  edit(shards.of_name("ann"), [](Transaction& open) {
    open.erase(kSummarized, {"ann"});
    open.head().next_due = 0;
  });
  ASSERT_EQ(must(store().due_orders(9)).size(), 0U);
  EXPECT_EQ(verify().differences, 2U);
  EXPECT_EQ(verify({.repairs = true}).repaired, 2U);
  EXPECT_EQ(must(store().due_orders(9)), std::vector{id});
  EXPECT_EQ(describe_fully(must(store().balances("ann", std::nullopt))), Lines{"GBP 0 held 10.00"});
}

TEST_F(Repair, ARebuildOfOnePartyFindsTheOrdersOfItsLegs) {
  const std::vector<LegRequest> legs{{.name = "fee", .to = "platform", .amount = decimal("1")}};
  put_all({create({.status = "paid", .legs = legs}), create({.tags = Lines{"platform"}})});
  settle();
  const Shard shard = shards.of_name("platform");
  for (const Row& row : rows_of(shard, kLedger)) {
    if (row[LedgerCell::kParty] == Cell("platform")) plant(shard, kLedger, row, Damage::kMissing);
  }
  EXPECT_EQ(verify().examples.at(0).party, "platform");
  EXPECT_EQ(must(store().rebuild("platform", {})).orders, 1U);
  EXPECT_EQ(balances("platform"), Lines{"GBP 1"});
}

TEST_F(Repair, ACopyOfAnExpiryThatWasReplacedRestoresNoOrder) {
  const Order open = put(create({.expires_at = kNow}));
  put(ExpireOrder{open.id});
  settle();
  put(RestoreOrder{paid_before_expiry(open)});
  reopen();
  const Shard shard = shards.of_id(open.id);
  plant(shard, kOrders, rows_of(shard, kOrders).at(0), Damage::kAltered);
  EXPECT_EQ(verify({.repairs = true}).repaired, 0U);
  EXPECT_TRUE(mentions(store().get(open.id), "damaged"));
}

TEST_F(Repair, TotalsAreBySymbol) {
  put_all({create({.symbol = "USD", .amount = "1.5"}), create({.status = "paid"}),
           create({.buyer = apart_from("ann"), .amount = "2"})});
  Lines totals;
  for (const auto& [symbol, orders, amount, settled] : verify().totals)
    totals.push_back(symbol + " " + std::to_string(orders) + " " + amount.to_string() + " " +
                     settled.to_string());
  EXPECT_EQ(totals, (Lines{"GBP 2 12.00 10.00", "USD 1 1.5 0"}));
}

TEST_F(Repair, ADamagedOrderStopsNeitherTheFeedNorTheRelay) {
  const std::string before = must(store().changes("now", 1)).next_cursor;
  const std::vector<OrderId> ids = put_all(std::vector<Command>(3, create({.status = "paid"})));
  reopen();  // otherwise the relay would have the orders in memory
  const Shard shard = shards.of_name("ann");
  plant(shard, kOrders, rows_of(shard, kOrders).at(1), Damage::kAltered);
  for (const std::string& cursor : {std::string(), before}) {
    const ChangePage page = must(store().changes(cursor, 10));
    EXPECT_EQ(page.orders.size(), 2U);
    EXPECT_EQ(page.damaged, std::vector{ids[1]});
    EXPECT_TRUE(page.caught_up);
  }
  std::vector<OrderId> scanned;
  for (ChangePage page; !page.caught_up;) {
    page = must(store().scan(page.next_cursor, 1));
    for (const Order& order : page.orders) scanned.push_back(order.id);
    if (!page.damaged.empty()) scanned.push_back(0);
  }
  EXPECT_EQ(scanned, (std::vector<OrderId>{ids[0], 0, ids[2]}));
  settle();
  EXPECT_EQ(total({.seller = "shop"}), 2U);
}

TEST_F(Repair, ADamagedOrderComesBackFromItsSellersCopyAndIsInTheFeedAgain) {
  const Order order = put(create({.status = "paid"}));
  settle();
  const Shard shard = shards.of_id(order.id);
  plant(shard, kOrders, rows_of(shard, kOrders).at(0), Damage::kAltered);
  const std::string past_it = must(store().changes("", 10)).next_cursor;
  EXPECT_EQ(verify({.repairs = true}).repaired, 1U);
  EXPECT_EQ(describe(changes_since(past_it).at(0)), describe(order));
  EXPECT_EQ(differences(), Lines{});
}

TEST_F(Repair, ADamagedOrderWithAnOlderCopyIsReportedAndItsRowsAreKept) {
  const OrderId id = put(create({.status = "paid"})).id;
  settle();
  put(RefundOrder{id, "back", decimal("1")});
  reopen();
  const Shard shard = shards.of_id(id);
  plant(shard, kOrders, rows_of(shard, kOrders).at(0), Damage::kAltered);
  const VerifyReport report = verify({.repairs = true});
  EXPECT_EQ(report.differences, 1U);
  EXPECT_EQ(report.repaired, 0U);
  EXPECT_TRUE(mentions(store().get(id), "damaged"));
  EXPECT_EQ(list_all({.filter = {.seller = "shop"}}).size(), 1U);
  EXPECT_EQ(effect_of(create()), "created");
}

TEST_F(Repair, ADeletedOrderComesBackFromItsSellersCopy) {
  const Order order = put(create({.ref = "r", .status = "paid"}));
  settle();
  edit(shards.of_id(order.id), [&](Transaction& open) { open.erase(kOrders, {order.id}); });
  EXPECT_EQ(verify().examples.at(0).what, "order");
  EXPECT_EQ(verify({.repairs = true}).differences, 1U);
  EXPECT_EQ(describe(get(order.id)), describe(order));
  EXPECT_EQ(differences(), Lines{});
}

TEST_F(TinyRepair, AnUpdateAfterACopyWasDeletedIsCountedOnce) {
  const std::vector<OrderId> ids = put_all(std::vector<Command>(200, create({.status = "paid"})));
  settle();
  edit(shards.of_name("shop"), [&](Transaction& open) { open.erase(kCopies, {ids[0]}); });
  put(RefundOrder{ids[0], "back", decimal("1")});
  settle();
  EXPECT_EQ(balances("shop"), Lines{"GBP 1999.00"});
  EXPECT_EQ(differences(), Lines{});
}

TEST_F(Repair, AnIncrementalCheckTakesWhatChangedUntilItIsClean) {
  put_all(std::vector<Command>(30, create({.status = "paid"})));
  EXPECT_EQ(verify().orders, 30U);
  put_all({create({.seller = "mill", .status = "paid"}), create()});
  settle();
  const Shard shard = shards.of_name("mill");
  for (const Row& row : rows_of(shard, kLedger)) {
    if (row[LedgerCell::kParty] == Cell("mill")) plant(shard, kLedger, row, Damage::kMissing);
  }
  for (const bool repairs : {false, true}) {
    const VerifyReport report = verify({VerifyKind::kIncremental, repairs});
    EXPECT_EQ(report.orders, 2U);
    EXPECT_EQ(report.differences, 1U);
  }
  EXPECT_EQ(verify({VerifyKind::kIncremental}).orders, 0U);
  EXPECT_EQ(balances("mill"), Lines{"GBP 10.00"});
}

TEST_F(TinyRepair, AnyDamageIsFoundAndMended) {
  for (const std::uint64_t seed : seeds(1)) {
    Workload workload(seed);
    Prng prng(seed);
    Orders orders;
    for (int i = 0; i < 60; ++i) {
      static_cast<void>(store().write_and_wait(workload.next_batch(orders, now())));
      absorb(orders, changes_since(""));
    }
    settle();
    for (const Table* table :
         {&kRefs, &kLists, &kLedger, &kCopies, &kRefLookup, &kListSummaries, &kLedgerSummaries,
          &kSummarized, &kHolds, &kHoldSummaries, &kStubs, &kTags}) {
      for (const Damage damage : {Damage::kMissing, Damage::kAltered, Damage::kExtra}) {
        SCOPED_TRACE(std::string(table->name) + std::to_string(static_cast<int>(damage)));
        Shard shard = prng.next();
        Rows rows;
        for (std::size_t tried = 0; rows.empty(); ++tried) {
          ASSERT_LT(tried, shards.size());
          shard = (shard + 1) % shards.size();
          rows = rows_of(shard, *table);
          // An empty summary is never wrong.
          if (table->name.ends_with("summaries"))
            std::erase_if(rows, [](const Row& row) { return row.back() == Cell(""); });
        }
        for (int i = 0; i < 3; ++i) plant(shard, *table, prng.among(rows), damage);
        const VerifyReport report = verify({.repairs = true});
        EXPECT_GT(report.differences, 0U);
        EXPECT_EQ(report.repaired, report.differences);
        ASSERT_EQ(differences(), Lines{});
      }
    }
    Audit(*this, orders, seed).everything();
  }
}

TEST_F(TinyRepair, ARebuildBringsBackEmptiedTables) {
  put_all(std::vector<Command>(2500, create({.status = "paid"})));
  settle();
  const Shard shard = shards.of_name("shop");
  for (const Table* table : {&kLists, &kLedger, &kCopies, &kListSummaries, &kSummarized}) {
    const Rows rows = rows_of(shard, *table);
    edit(shard, [&](Transaction& open) {
      for (const Row& row : rows) open.erase(*table, table->key_of(row));
    });
  }
  EXPECT_EQ(must(store().rebuild(std::nullopt, {})).orders, 2500U);
  EXPECT_EQ(total({.seller = "shop"}), 2500U);
  EXPECT_EQ(balances("shop"), Lines{"GBP 25000.00"});
  EXPECT_EQ(differences(), Lines{});
}

}  // namespace
}  // namespace orderbase::sharded
