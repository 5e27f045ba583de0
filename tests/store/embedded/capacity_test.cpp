#include <gtest/gtest.h>

#include "store/embedded/index/ref_filter.h"
#include "store/embedded/log/page_cache.h"
#include "store/embedded/tree/reader.h"
#include "store/embedded/tree/writer.h"
#include "store/harness/driver.h"

namespace orderbase::embedded {
namespace {

TEST(FullDictionaries, StoreNewTextsInlineAndGiveTheSameAnswers) {
  Driver driver(store_kinds().front());
  std::vector<Command> flood;
  for (int i = 0; i < 25'000; ++i) {
    const std::string name = std::to_string(100'000 + i) + std::string(249, 'x');
    flood.emplace_back(
        create({.buyer = "bob", .seller = name, .type = name, .items = one_item(name, "1")}));
  }
  driver.put_all(flood);

  const Order late =
      driver.put(create({.symbol = "EUR", .status = "paid", .items = one_item("mug", "2")}));
  for (const char* status : {"shipped", "delivered"}) {
    EXPECT_EQ(describe(driver.get(late.id).items), describe(late.items));
    driver.put(PatchOrder{.id = late.id, .status = status});
    EXPECT_EQ(
        driver.total({.buyer = "ann", .seller = "shop", .symbols = {"EUR"}, .statuses = {status}}),
        1U);
    EXPECT_EQ(driver.total({.seller = "shop", .statuses = {"paid"}}), 0U);
    EXPECT_EQ(driver.balances("shop"), Lines{"EUR 10.00"});
    driver.reopen();
  }
  const std::vector<LegRequest> legs{{"stock", "stock", "sold", "MUG", decimal("2")}};
  driver.put(create({.status = "paid", .legs = legs}));
  driver.put(create({.hold = true, .legs = legs}));
  EXPECT_EQ(describe(driver.accounts_all({.prefix = "st", .symbols = {"MUG"}})),
            Lines{"stock MUG -2 held 2"});
  EXPECT_EQ(driver.total({.buyer = "bob"}), 25'000U);
  EXPECT_EQ(driver.differences(), Lines{});
}

TEST(LedgerSnapshots, AreRefusedWhileEarlierOnesHoldHalfOfTheMemory) {
  Driver driver({"small", [](const Opening& opening) {
                   return open_store({.folder = opening.folder, .memory_bytes = 4 << 20});
                 }});
  std::vector<std::unique_ptr<LedgerReader>> readers;
  Result<std::unique_ptr<LedgerReader>> next = driver.store().ledger_snapshot();
  for (int buyer = 0; next && readers.size() < 16; next = driver.store().ledger_snapshot()) {
    readers.push_back(std::move(*next));
    std::vector<Command> fills_a_memtable;
    for (int i = 0; i < 4000; ++i)
      fills_a_memtable.emplace_back(create({.buyer = std::to_string(++buyer), .status = "paid"}));
    driver.put_all(fills_a_memtable);
  }
  EXPECT_EQ(code_of(next), "overloaded");
  ASSERT_GT(readers.size(), 2U);
  EXPECT_EQ(must(readers[1]->accounts({.prefix = "shop"})).accounts.size(), 1U);

  readers.clear();
  EXPECT_TRUE(eventually([&] { return code_of(driver.store().ledger_snapshot()) == "ok"; }));
}

TEST(RefFilter, RulesOutNewPrefixesOnceItIsLoadedAndNeverAStoredOne) {
  Driver driver(store_kinds().front());
  const auto db = must(open_database({.folder = driver.opening().folder}));
  const auto key = [](int ref) { return ref_key(1, std::to_string(ref), "ann", "shop"); };
  Tables tables(*db, 1, std::size_t{1} << 20);
  for (int ref = 0; ref < 500; ++ref) tables.append(Table::kRefs, key(ref), "1");
  std::promise<StoredTables> stored;
  RefFilter filter(4000, stored.get_future());
  const auto passed = [&](int first, int end) {
    int count = 0;
    for (; first < end; ++first)
      count += filter.may_have_prefix(ref_prefix(1, std::to_string(first))) ? 1 : 0;
    return count;
  };
  for (int ref = 500; ref < 1000; ++ref) filter.test_and_add(key(ref));
  EXPECT_EQ(passed(0, 2000), 2000);

  stored.set_value(tables.start_flush(std::size_t{1} << 20).get());
  EXPECT_TRUE(eventually([&] { return passed(1000, 2000) < 50; }));
  EXPECT_EQ(passed(0, 1000), 1000);
}

TEST(TreeWriter, NoWriteRewritesMuchOfATreeWhoseBuffersAllFillAtOnce) {
  constexpr std::uint64_t kEntries = 200'000;
  Driver driver(store_kinds().front());
  const auto db = must(open_database({.folder = driver.opening().folder}));
  Tables tables(*db, 1, std::size_t{1} << 20);
  TreeWriter trees(tables, {}, 1);
  const std::string root = root_key("shop");
  std::size_t most_changes = 0;
  for (std::uint64_t i = 0; i < 3 * kEntries; ++i) {
    // The first round is in order, and the others are spread evenly over it.
    const auto at = static_cast<Timestamp>(i < kEntries ? i : i * 7919 % kEntries);
    const Entry entry{{Section::kList, at, i}, "\2\1\1"};
    std::string run;
    append_run(run, {&entry, 1});
    trees.add(root, run);
    most_changes = std::max(most_changes, tables.savepoint());
    tables.forget_savepoints();
  }
  EXPECT_LT(most_changes, 400U);
  EXPECT_EQ(TreeReader(tables.pending(), root).count({}), 3 * kEntries);
}

TEST(PageCache, HoldsFewerPagesDuringAReservationAndNeverTheWrongOne) {
  constexpr std::size_t kMiB = std::size_t{1} << 20;
  constexpr std::uint64_t kPages = 1500;
  PageCache cache(8 * kMiB);
  const auto fill_and_count = [&cache] {
    for (std::uint64_t number = 1; number <= kPages; ++number) {
      Page page(number, "");
      page.append(std::to_string(number));
      cache.insert(page);
    }
    std::uint64_t held = 0;
    for (std::uint64_t number = 1; number <= kPages; ++number) {
      const auto record = cache.record(number * kPageRecords);
      if (!record) continue;
      ++held;
      EXPECT_EQ(record, std::to_string(number));
      EXPECT_EQ(cache.record(number * kPageRecords + 1), "");
    }
    return held;
  };

  EXPECT_EQ(fill_and_count(), kPages);
  {
    PageCache::Reservation reservation(cache);
    reservation.resize(6 * kMiB);
    EXPECT_LE(fill_and_count() * kPageBytes, 2 * kMiB);
    reservation.resize(100 * kMiB);
    EXPECT_LE(fill_and_count(), 1U);
  }
  EXPECT_EQ(fill_and_count(), kPages);
}

}  // namespace
}  // namespace orderbase::embedded
