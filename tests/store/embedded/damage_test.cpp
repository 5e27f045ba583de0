// Plants damage in the index of a closed store.

#include "store/embedded/table_editor.h"

namespace orderbase::embedded {
namespace {

// The shop has a deep tree. Each buyer has three orders, of 1, 2 and 3 pounds, the last of them
// shipped: so three list entries and then three ledger entries.
class Damage : public DamageTest {
 protected:
  void SetUp() override {
    std::vector<Command> commands;
    for (const std::string& amount : Lines{"1", "2", "3"}) {
      for (int buyer = 0; buyer < 60; ++buyer) {
        commands.emplace_back(create({.ref = amount,
                                      .buyer = "b" + std::to_string(buyer),
                                      .amount = amount,
                                      .status = "paid",
                                      .created_at = std::ssize(commands)}));
      }
    }
    ids = put_all(commands);
    commands.clear();
    for (int i = 120; i < 180; ++i) {
      commands.emplace_back(PatchOrder{.id = ids[i], .status = "shipped"});
    }
    put_all(commands);
    absorb(orders, changes_since(""));
    ASSERT_EQ(differences(), Lines{});  // which also leaves every entry in RocksDB
  }

  std::vector<OrderId> ids;
};

TEST_F(Damage, MissingEntries) {
  edit_tables().edit_entries("b1", [](std::vector<Entry>& entries) {
    entries = {entries.at(0), entries.at(2), entries.at(3)};
  });
  EXPECT_EQ(found(), (Lines{"ledger entry/b1", "ledger entry/b1", "list entry/b1"}));
  expect_mended_by_rebuilding("b1");
}

TEST_F(Damage, ExtraEntries) {
  edit_tables().edit_entries("b1", [](std::vector<Entry>& entries) {
    for (const std::size_t index : {0, 5}) entries.emplace_back(entries.at(index)).key.at += 7;
  });
  EXPECT_EQ(found(), (Lines{"ledger entry/b1", "list entry/b1"}));
  expect_mended_by_rebuilding("b1");
}

TEST_F(Damage, AlteredEntries) {
  edit_tables().edit_entries("b1", [](std::vector<Entry>& entries) {
    entries.at(0).category = entries.at(2).category;  // shipped, not paid
    entries.at(3).payload = entries.at(4).payload;    // 2 pounds, not 1
  });
  EXPECT_EQ(balances("b1"), Lines{"GBP -7"});
  EXPECT_EQ(found(), (Lines{"ledger entry/b1", "list entry/b1"}));
  expect_mended_by_rebuilding("b1");
}

TEST_F(Damage, APartyThatHasNoOrders) {
  {
    TableEditor tables = edit_tables();
    tables.write(Table::kParties, root_key("ghost"), tables.read(Table::kParties, root_key("b1")));
  }
  EXPECT_EQ(found().size(), 6U);
  expect_mended_by_rebuilding("ghost");
}

TEST_F(Damage, AWrongSummary) {
  edit_tables().inflate_summary("shop");
  EXPECT_EQ(total({.seller = "shop"}), orders.size() + 1);
  EXPECT_EQ(found(), Lines{"summary/shop"});
  expect_mended_by_rebuilding("shop");
}

class OverflowDamage : public Damage {
 protected:
  void SetUp() override {
    Damage::SetUp();
    std::vector<Command> commands;
    for (int i = 0; i < 100; ++i) {
      commands.emplace_back(create({.buyer = "b0",
                                    .symbol = "S" + std::to_string(i),
                                    .status = "paid",
                                    .created_at = 1000 + i}));
    }
    put_all(commands);
    absorb(orders, changes_since(""));
    ASSERT_EQ(differences(), Lines{});
  }
};

TEST_F(OverflowDamage, AMissingOneFailsOnlyTheReadsThatNeedIt) {
  {
    TableEditor tables = edit_tables();
    tables.write(Table::kParties, tables.key_of_last_overflow("shop"), "");
  }
  EXPECT_EQ(total({.seller = "shop"}), orders.size());
  EXPECT_EQ(code_of(store().balances("shop", {})), "unavailable");
  EXPECT_EQ(found(), Lines{"node/shop"});
  expect_mended_by_rebuilding("shop");
}

TEST_F(OverflowDamage, WritesGoOnWithoutItAndARebuildLeavesNoOldOne) {
  std::string first;
  {
    TableEditor tables = edit_tables();
    tables.write(Table::kParties, tables.key_of_last_overflow("shop"), "");
    first = tables.key_of_last_overflow("b0");
    ASSERT_TRUE(tables.has(Table::kParties, first));
  }
  std::vector<Command> commands;
  commands.reserve(200);
  for (int i = 0; i < 200; ++i)
    commands.emplace_back(create({.symbol = "T" + std::to_string(i), .status = "paid"}));
  put_all(commands);
  absorb(orders, changes_since(""));
  EXPECT_EQ(total({.seller = "shop"}), orders.size());
  must(store().rebuild("b0", {}));
  expect_mended_by_rebuilding("shop");
  EXPECT_FALSE(edit_tables().has(Table::kParties, first));
}

TEST_F(OverflowDamage, OneThatCountsTwice) {
  {
    TableEditor tables = edit_tables();
    const std::string key = tables.key_of_last_overflow("shop");
    const std::string overflow = tables.read(Table::kParties, key);
    tables.write(Table::kParties, key, overflow + overflow);
  }
  EXPECT_EQ(found(), Lines{"summary/shop"});
  expect_mended_by_rebuilding("shop");
}

TEST_F(Damage, AGarbledNodeFailsOnlyItsOwnParty) {
  {
    TableEditor tables = edit_tables();
    tables.write(Table::kParties, tables.key_of_first_leaf("shop"), "\xff\xff\xff");
  }
  EXPECT_EQ(code_of(store().list({{.seller = "shop"}, Direction::kOldestFirst})), "unavailable");
  EXPECT_EQ(balances("b1"), Lines{"GBP -6"});
  EXPECT_EQ(found(), Lines{"node/shop"});
  expect_mended_by_rebuilding("shop");
}

TEST_F(Damage, AMissingNode) {
  {
    TableEditor tables = edit_tables();
    tables.write(Table::kParties, tables.key_of_first_leaf("shop"), "");
  }
  EXPECT_EQ(found(), Lines{"node/shop"});
  expect_mended_by_rebuilding("shop");
}

// Rebuilding needs a store that opens and takes writes, so damage must prevent neither.
TEST_F(Damage, WritesToAGarbledTreeAreKeptUntilItIsRebuilt) {
  edit_tables().write(Table::kParties, root_key("shop"), "\xff\xff\xff");
  put_all(std::vector<Command>(100, create({.status = "paid"})));
  reopen();
  absorb(orders, changes_since(""));
  EXPECT_EQ(found(), Lines{"node/shop"});
  expect_mended_by_rebuilding("shop");
}

TEST_F(Damage, AMissingAndAnExtraRef) {
  const Order& order = orders.at(ids[1]);
  {
    TableEditor tables = edit_tables();
    const std::string key = tables.key_of_ref(order);
    const std::string other = tables.key_of_ref({.ref = "other", .buyer = "b1", .seller = "shop"});
    tables.write(Table::kRefs, other, tables.read(Table::kRefs, key));
    tables.write(Table::kRefs, key, "");
  }
  EXPECT_EQ(total({.ref = "other"}), 0U) << "a hash is only a hint";
  EXPECT_EQ(found(), (Lines{"ref/", "ref/"}));
  expect_mended_by_rebuilding(std::nullopt);
  EXPECT_EQ(put(create({.ref = "1", .buyer = "b1", .amount = "1", .status = "paid"})).id, order.id);
}

TEST_F(Damage, AWrongAMissingAndAnExtraPointer) {
  {
    TableEditor tables = edit_tables();
    const std::string elsewhere = tables.read(Table::kPointers, pointer_key(ids[150]));
    tables.write(Table::kPointers, pointer_key(ids[120]), elsewhere);
    tables.write(Table::kPointers, pointer_key(ids[121]), "");
    tables.write(Table::kPointers, pointer_key(ids[0]), elsewhere);
  }
  const Result<Order> misled = store().get(ids[120]);
  EXPECT_TRUE(!misled || misled->id == ids[120]) << "another buyer's order was returned";
  EXPECT_EQ(found(), Lines(3, "pointer/"));
  expect_mended_by_rebuilding(std::nullopt);
}

TEST_F(Damage, AnUpdateThatMeetsAWrongPointerIsRefused) {
  {
    TableEditor tables = edit_tables();
    const std::string elsewhere = tables.read(Table::kPointers, pointer_key(ids[150]));
    tables.write(Table::kPointers, pointer_key(ids[0]), elsewhere);
  }
  const Batch batch{{PatchOrder{.id = ids[0], .status = "shipped"}}};
  EXPECT_EQ(code_of(store().write_and_wait(batch)), "unavailable");
  expect_mended_by_rebuilding(std::nullopt);
}

TEST_F(Damage, RebuildingOnePartyLeavesTheOthersAlone) {
  for (const char* party : {"b1", "b10"}) {
    edit_tables().edit_entries(party, [](std::vector<Entry>& entries) { entries.pop_back(); });
  }
  edit_tables().inflate_summary("shop");
  EXPECT_EQ(found(), (Lines{"ledger entry/b1", "ledger entry/b10", "summary/shop"}));
  EXPECT_EQ(must(store().rebuild("b1", {})).orders, 3U);
  reopen();
  EXPECT_EQ(found(), (Lines{"ledger entry/b10", "summary/shop"}));
  expect_mended_by_rebuilding(std::nullopt);
}

TEST_F(Damage, DifferencesAreCountedPastTheExamples) {
  edit_tables().write(Table::kParties, root_key("shop"), "");
  const VerifyReport report = must(store().verify({}));
  EXPECT_EQ(report.differences, 2 * orders.size());
  EXPECT_EQ(report.examples.size(), VerifyReport::kMaxExamples);
  expect_mended_by_rebuilding("shop");
}

// Since the last check, b1's first order has been shipped and the shop has one more, from b99.
class DamageToChanges : public Damage {
 protected:
  void SetUp() override {
    Damage::SetUp();
    put(PatchOrder{.id = ids[1], .detail = R"({"a":1})"});
    put(PatchOrder{.id = ids[1], .status = "shipped"});
    added = put(create({.ref = "new", .buyer = "b99", .symbol = "EUR", .status = "paid"}));
  }

  VerifyReport check(bool repairs = false) {
    return must(store().verify({}, {VerifyKind::kIncremental, repairs}));
  }

  static Lines totals_in(const VerifyReport& report) {
    Lines lines;
    for (const auto& [symbol, count, amount, settled] : report.totals) {
      lines.push_back(symbol + " " + std::to_string(count) + " " + amount.to_string() + " " +
                      settled.to_string());
    }
    return lines;
  }

  Order added;
};

TEST_F(DamageToChanges, AnIncrementalCheckTakesOnlyWhatChangedAndOnlyOnce) {
  edit_tables().edit_entries("b2", [](std::vector<Entry>& entries) { entries.pop_back(); });
  const VerifyReport report = check();
  EXPECT_EQ(report.orders, 2U);
  EXPECT_EQ(kinds_in(report), Lines{});
  EXPECT_EQ(totals_in(report), (Lines{"EUR 1 10.00 10.00", "GBP 1 1 1"}));
  reopen();
  EXPECT_EQ(check().orders, 0U);
}

TEST_F(DamageToChanges, AFullCheckTotalsTheLatestVersionOfEachOrder) {
  const OrderId id = put(create({.symbol = "EUR", .amount = "0.125"})).id;
  put(PatchOrder{.id = id, .amount = decimal("7")});
  put(PatchOrder{.id = ids[0], .status = "cancelled"});
  EXPECT_EQ(totals_in(must(store().verify({}))), (Lines{"EUR 2 17.00 10.00", "GBP 180 360 359"}));
  EXPECT_EQ(check().orders, 0U);
}

TEST_F(DamageToChanges, ItFindsTheSameAgainUntilItIsRepaired) {
  {
    TableEditor tables = edit_tables();
    tables.write(Table::kRefs, tables.key_of_ref(added), "");
    tables.edit_entries("b99", [](std::vector<Entry>& entries) { entries.at(1).key.at += 7; });
    tables.edit_entries("b1", [](std::vector<Entry>& entries) {
      entries.at(0).category = entries.at(1).category;  // paid, not shipped
    });
    tables.inflate_summary("shop");
  }
  for (const bool repairs : {false, true}) {
    EXPECT_EQ(kinds_in(check(repairs)), (Lines{"ledger entry/b99", "ledger entry/b99",
                                               "list entry/b1", "ref/", "summary/shop"}));
  }
  EXPECT_EQ(kinds_in(check()), Lines{});
  EXPECT_EQ(check().orders, 0U);
}

TEST_F(DamageToChanges, ItFindsAStalePointerAndAnEntryThatCountsTwice) {
  {
    TableEditor tables = edit_tables();
    tables.write(Table::kPointers, pointer_key(ids[1]), "");
    const std::string root = tables.read(Table::kParties, root_key("b99"));
    tables.write(Table::kParties, root_key("b99"), root + root);
  }
  const VerifyReport report = check();
  EXPECT_EQ(kinds_in(report), (Lines{"ledger entry/b99", "list entry/b99", "pointer/"}));
  EXPECT_EQ(report.orders, 2U);
}

TEST(Summary, RefusesAnAmountWhoseEntriesCountNothing) {
  std::string amount;
  ByteWriter out(amount);
  Decimal(5).encode(out);
  const std::vector<Entry> entries{
      {.category = "category", .is_removal = true},
      {.key = {.section = Section::kLedger}, .category = "category", .payload = amount}};
  EXPECT_THROW(add_up("", entries), MalformedBytes);
}

}  // namespace
}  // namespace orderbase::embedded
