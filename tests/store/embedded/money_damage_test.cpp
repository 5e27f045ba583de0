// Plants damage in what the index keeps for legs, holds, tags and expiries.

#include "store/embedded/table_editor.h"
#include "store/expiry.h"

namespace orderbase::embedded {
namespace {

// Three checkouts: the first is paid and has another tag now, and the others are open. So the stock
// has a ledger entry and then three holds, and two orders can expire.
class MoneyDamage : public DamageTest {
 protected:
  static constexpr Timestamp kDue = kNow + 1000;

  static CreateOrder checkout(Timestamp expires_at) {
    return create(
        {.hold = true,
         .expires_at = expires_at,
         .legs =
             std::vector<LegRequest>{{.name = "fee", .to = "platform", .amount = decimal("0.80")},
                                     {"stock", "stock", "sold", "MUG", decimal("2")}},
         .tags = Lines{"cart"}});
  }

  void SetUp() override {
    ids = put_all(std::vector<Command>(3, checkout(kDue)));
    put(PatchOrder{.id = ids[0], .status = "paid", .tags = Lines{"parcel"}});
    absorb(orders, changes_since(""));
  }

  // Both kinds of verify find these.
  void expect_found(const Lines& kinds) {
    EXPECT_EQ(kinds_in(must(store().verify({}, {VerifyKind::kIncremental}))), kinds);
    EXPECT_EQ(found(), kinds);
  }

  Lines stock() { return describe_fully(must(store().balances("stock", {}))); }
  std::vector<OrderId> due() { return must(store().due_orders(10)); }

  const std::string expiries{kExpiryRootKey};
  std::vector<OrderId> ids;
};

TEST_F(MoneyDamage, NoneIsFoundInASoundIndex) {
  EXPECT_EQ(stock(), Lines{"MUG -2 held 4"});
  expect_found({});
}

TEST_F(MoneyDamage, AMissingEntryOfALegsParty) {
  edit_tables().write(Table::kParties, root_key("platform"), "");
  expect_found({"ledger entry/platform"});
  EXPECT_EQ(must(store().rebuild("platform", {})).orders, 1U);
  EXPECT_EQ(found(), Lines{});
  EXPECT_EQ(balances("platform"), Lines{"GBP 0.80"});
}

TEST_F(MoneyDamage, AnEntryOfALegThatTheOrderLacks) {
  edit_tables().edit_entries("sold",
                             [](std::vector<Entry>& entries) { entries.at(0).key.line = 9; });
  EXPECT_EQ(code_of(store().entries({.party = "sold"})), "unavailable");
  expect_found(Lines(2, "ledger entry/sold"));
  expect_mended_by_rebuilding("sold");
}

TEST_F(MoneyDamage, AHoldThatWasNotReleasedAndAMissingOne) {
  edit_tables().edit_entries("stock", [](std::vector<Entry>& entries) {
    entries.at(1).payload = entries.at(2).payload;
    entries.pop_back();
  });
  expect_found(Lines(2, "hold/stock"));
  EXPECT_EQ(must(store().rebuild("stock", {})).orders, 3U);
  expect_mended_by_rebuilding("stock");
}

TEST_F(MoneyDamage, AGuardUsesTheRebuiltAccountAndNotWhatItKnewBefore) {
  must(
      store().change_policy(Rule{.name = "stock", .party = "stock", .min_balance = decimal("-6")}));
  edit_tables().edit_entries("stock", [](std::vector<Entry>& entries) {
    entries.push_back(entries.back());
    ++entries.back().key.line;
  });
  put(PatchOrder{.id = ids[1], .status = "cancelled"});
  EXPECT_EQ(effect_of(checkout(kDue)), "insufficient_funds");
  must(store().rebuild("stock", {}));
  EXPECT_EQ(effect_of(checkout(kDue)), "created");
  EXPECT_EQ(effect_of(checkout(kDue)), "insufficient_funds");
}

TEST_F(MoneyDamage, ATagThatStayedAndOneThatIsMissing) {
  {
    TableEditor tables = edit_tables();
    tables.write(Table::kParties, tag_root_key("parcel"), "");
    tables.edit_root(tag_root_key("cart"), [&](std::vector<Entry>& entries) {
      entries.push_back(entries.front());
      entries.back().key.order_id = ids[0];
    });
  }
  EXPECT_EQ(total({.tag = "cart"}), 3U);
  expect_found(Lines(2, "tag/"));
  expect_mended_by_rebuilding(std::nullopt);
}

TEST_F(MoneyDamage, AnExpiryOfTheWrongOrder) {
  edit_tables().edit_root(
      expiries, [&](std::vector<Entry>& entries) { entries.at(0).key.order_id = ids[0]; });
  set_time(kDue);
  EXPECT_EQ(due(), (std::vector{ids[0], ids[2]}));
  expect_found(Lines(2, "expiry/"));
  EXPECT_EQ(must(store().verify({}, {.repairs = true})).repaired, 2U);
  EXPECT_EQ(due(), (std::vector{ids[1], ids[2]}));
}

TEST_F(MoneyDamage, GarbledExpiriesStopTheSweepAndNoWrite) {
  edit_tables().write(Table::kParties, expiries, "\xff\xff\xff");
  EXPECT_EQ(code_of(sweep_due_orders(store())), "unavailable");
  put_all(std::vector<Command>(50, checkout(kDue)));
  absorb(orders, changes_since(""));
  expect_found({"expiry/"});
  expect_mended_by_rebuilding(std::nullopt);
  set_time(kDue);
  EXPECT_EQ(must(sweep_due_orders(store())), 52U);
}

// Both records have a header, without which a rebuild would derive other entries.
TEST_F(MoneyDamage, TwoVersionsInOneRecordAndAReplacedExpiryAreDerivedAgain) {
  Order exported = put(PatchOrder{.id = ids[1], .tags = Lines{"other"}});
  exported.history.push_back(exported.history.back());
  exported.tags = {"late"};
  exported.expires_at = kDue + 5000;
  set_time(kDue);
  put(ExpireOrder{ids[1]});
  EXPECT_EQ(put(PatchOrder{.id = ids[2], .tags = Lines{"gone"}}).version(), 3U);
  EXPECT_EQ(stock(), Lines{"MUG -2 held 0"});
  EXPECT_EQ(effect_of(RestoreOrder{exported}), "updated");
  absorb(orders, changes_since(""));

  EXPECT_EQ(stock(), Lines{"MUG -2 held 2"});
  EXPECT_EQ(total({.buyer = "ann", .statuses = {"cancelled"}}), 1U);
  expect_found({});
  expect_mended_by_rebuilding(std::nullopt);
  EXPECT_EQ(due(), std::vector<OrderId>{});
  set_time(kDue + 5000);
  EXPECT_EQ(due(), std::vector{ids[1]});
}

TEST_F(MoneyDamage, TheTreesOfExpiriesAndOfATagShrinkAsTheyEmpty) {
  std::size_t nodes_of_one_round = 0;
  for (int round = 1; round <= 8; ++round) {
    const std::vector<OrderId> added = put_all(std::vector<Command>(500, checkout(now() + 1000)));
    if (round == 1) nodes_of_one_round = edit_tables().nodes_of("");
    set_time(now() + 1000);
    EXPECT_GE(must(sweep_due_orders(store())), added.size());
    std::vector<Command> untagging;
    untagging.reserve(added.size());
    for (const OrderId id : added) untagging.emplace_back(PatchOrder{.id = id, .tags = Lines{}});
    put_all(untagging);
  }
  EXPECT_EQ(total({.tag = "cart"}), 2U);
  EXPECT_EQ(differences(), Lines{});
  TableEditor tables = edit_tables();
  EXPECT_GT(nodes_of_one_round, 30U);
  EXPECT_LT(tables.nodes_of(""), nodes_of_one_round / 2);
  EXPECT_LT(tables.nodes_of("cart"), nodes_of_one_round / 2);
}

}  // namespace
}  // namespace orderbase::embedded
