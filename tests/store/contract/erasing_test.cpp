#include <algorithm>

#include "store/contract/contract.h"

namespace orderbase {
namespace {

CONTRACT_SUITE(Erasing);

Draft personal_order() {
  Items items;
  items.push_back({.sku = "mug", .price = decimal("10.00"), .detail = R"({"for":"secret"})"});
  return {.ref = "A", .status = "paid", .items = items, .detail = R"({"phone":"secret"})"};
}

bool tells_secret(const Order& order) {
  return describe(order).find("secret") != std::string::npos;
}

TEST_P(Erasing, MakesAVersionWithoutDetailsAndMovesNoMoney) {
  const Order before = put(create(personal_order()));
  ASSERT_TRUE(tells_secret(before));
  set_time(kNow + 5);
  const Order after = put(EraseOrder{before.id});
  EXPECT_FALSE(tells_secret(after));
  EXPECT_EQ(describe(after.history), (Lines{"1000000 paid 10.00", "1000000 paid 10.00"}));
  EXPECT_EQ(describe(after.items), describe(one_item("mug", "10.00")));
  EXPECT_EQ(describe(get(before.id)), describe(after));
  EXPECT_EQ(ledger("ann"), Lines{"1000000 shop GBP -10.00 = -10.00"});
  EXPECT_EQ(effect_of(EraseOrder{before.id}), "unchanged");
  EXPECT_EQ(effect_of(EraseOrder{before.id + kSlots}), "not_found");
}

TEST_P(Erasing, ReachesEveryListAndEveryVersionInTheFeed) {
  const std::string cursor = must(store().changes(ChangeFeed::kFromNow, 1)).next_cursor;
  const OrderId id = put(create(personal_order())).id;
  for (const char* status : {"shipped", "delivered"}) {
    put_all(std::vector<Command>(70, create({.buyer = "bob", .detail = R"({"kept":true})"})));
    put(PatchOrder{.id = id, .status = status});
  }
  ASSERT_TRUE(std::ranges::any_of(changes_since(cursor), tells_secret));
  put(EraseOrder{id});
  put(PatchOrder{.id = id, .status = "completed"});
  for (int opening = 0; opening < 2; ++opening, reopen()) {
    for (const std::vector<Order>& orders :
         {changes_since(cursor), changes_since(""), list_all({.filter = {.seller = "shop"}}),
          list_all({.filter = {.buyer = "ann"}}), list_all({.filter = {.ref = "A"}})}) {
      EXPECT_GT(std::ranges::count(orders, id, &Order::id), 0);
      EXPECT_TRUE(std::ranges::none_of(orders, tells_secret));
    }
    const std::vector<Order> others = list_all({.filter = {.buyer = "bob"}});
    EXPECT_EQ(std::ranges::count(others, R"({"kept":true})", &Order::detail), 140);
  }
}

TEST_P(Erasing, ARepeatedCreateIsStillKnownAndBringsNothingBack) {
  const OrderId id = put(create(personal_order())).id;
  put(EraseOrder{id});
  EXPECT_EQ(effect_of(create(personal_order())), "unchanged");
  EXPECT_FALSE(tells_secret(get(id)));
}

TEST_P(Erasing, LeavesNothingThatDependsOnTheDetails) {
  const std::string cursor = must(store().changes(ChangeFeed::kFromNow, 1)).next_cursor;
  Draft draft = personal_order();
  draft.status = "pending";
  const OrderId id = put(create(draft)).id;
  put(PatchOrder{.id = id, .amount = decimal("12"), .items = one_item("jug", "12")});
  put(EraseOrder{id});
  put(PatchOrder{.id = id, .status = "paid"});
  reopen();
  for (const Order& order : changes_since(cursor)) EXPECT_FALSE(order.fingerprint);

  // A right guess and a wrong one get the same answer, and the money still counts.
  EXPECT_EQ(effect_of(create(draft)), "unchanged");
  draft.detail = R"({"phone":"a guess"})";
  draft.items = one_item("mug", "10.00");
  EXPECT_EQ(effect_of(create(draft)), "unchanged");
  draft.amount = "12";
  EXPECT_EQ(effect_of(create(draft)), "ref_conflict");
}

TEST_P(Erasing, ARepeatMustStillSayWhatWasRefunded) {
  const auto refunded = [](const char* part) {
    return create({.ref = "A", .status = "paid", .refunded = part, .detail = R"({"a":1})"});
  };
  const OrderId id = put(refunded("4")).id;
  put(RefundOrder{id, "more", decimal("1")});
  put(EraseOrder{id});
  EXPECT_EQ(effect_of(refunded("4.0")), "unchanged");
  for (const char* part : {"0", "5", "10"}) EXPECT_EQ(effect_of(refunded(part)), "ref_conflict");
}

TEST_P(Erasing, AnOrderRepricedInFormat1StillKnowsItsCreate) {
  const CreateOrder original = create({.ref = "A", .detail = R"({"a":1})"});
  Driver elsewhere(GetParam());
  Order order =
      elsewhere.put(PatchOrder{.id = elsewhere.put(original).id, .amount = decimal("20")});
  order.original_terms.reset();
  put(RestoreOrder{order});
  put(EraseOrder{order.id});
  EXPECT_EQ(effect_of(original), "unchanged");
}

TEST_P(Erasing, MakesAnotherVersionOnlyIfDetailsHaveComeBack) {
  const OrderId id = put(create(personal_order())).id;
  put(EraseOrder{id});
  put(PatchOrder{.id = id, .status = "shipped"});
  reopen();
  EXPECT_EQ(effect_of(EraseOrder{id}), "unchanged");

  put(PatchOrder{.id = id, .detail = R"({"phone":"secret"})"});
  put(PatchOrder{.id = id, .detail = "null"});
  EXPECT_EQ(effect_of(EraseOrder{id}), "updated");
  EXPECT_TRUE(std::ranges::none_of(changes_since(""), tells_secret));
}

TEST_P(Erasing, KeepsTheNamedKeysInTheNewVersionOnly) {
  const std::string cursor = must(store().changes(ChangeFeed::kFromNow, 1)).next_cursor;
  Items items;
  items.push_back({.sku = "mug", .detail = R"({"for":"secret","vat":20})"});
  const OrderId id =
      put(create({.status = "paid", .items = items, .detail = R"({"vat":"secret"})"})).id;
  put(PatchOrder{.id = id, .detail = R"({"vat":{"in":"GB"},"to":{"vat":"secret"}})"});
  put(RefundOrder{.id = id, .ref = "a", .amount = Decimal(1), .reason = "secret"});
  put(EraseOrder{id, {"vat", "absent"}});
  for (int opening = 0; opening < 2; ++opening, reopen()) {
    EXPECT_TRUE(std::ranges::none_of(changes_since(cursor), tells_secret));
    const Order order = list_all({.filter = {.seller = "shop"}}).at(0);
    EXPECT_EQ(order.detail, R"({"vat":{"in":"GB"}})");
    EXPECT_EQ(describe(order.items), R"([mug - - - {"vat":20}])");
    EXPECT_EQ(describe(changes_since(cursor).back()), describe(order));
  }
  EXPECT_EQ(effect_of(EraseOrder{id, {"vat", "to"}}), "unchanged");
  EXPECT_EQ(put(EraseOrder{id}).detail, "");
  for (const Order& order : changes_since(cursor)) EXPECT_EQ(order.detail, "");
}

TEST_P(Erasing, RemovesAReasonThatCameAfterAnErasure) {
  const OrderId id = put(create(personal_order())).id;
  put(EraseOrder{id});
  put(RefundOrder{.id = id, .ref = "a", .amount = Decimal(1), .reason = "secret"});
  EXPECT_EQ(effect_of(EraseOrder{id}), "updated");
  EXPECT_TRUE(std::ranges::none_of(changes_since(""), tells_secret));
}

TEST_P(Erasing, KeepsOutNoMirroredUpdateFromBeforeIt) {
  const OrderId id = put(mirror({.detail = R"({"a":1})", .created_at = 10, .updated_at = 10})).id;
  put(EraseOrder{id});
  EXPECT_EQ(effect_of(mirror({.status = "paid", .updated_at = 20})), "updated");
  EXPECT_EQ(balances("shop"), Lines{"GBP 10.00"});
}

TEST_P(Erasing, IsUndoneWithItsAtomicBatch) {
  const std::string cursor = must(store().changes(ChangeFeed::kFromNow, 1)).next_cursor;
  const OrderId id = put(create(personal_order())).id;
  const Batch batch{.commands = {EraseOrder{id}, PatchOrder{.id = id, .status = "pending"}},
                    .atomic = true};
  EXPECT_EQ(code_of(store().write_and_wait(batch)), "invalid_transition");
  put(create());
  EXPECT_TRUE(tells_secret(get(id)));
  EXPECT_TRUE(std::ranges::any_of(changes_since(cursor), tells_secret));
}

TEST_P(Erasing, IsAllowedPastTheLimitOfVersions) {
  const OrderId id = put(create(personal_order())).id;
  std::vector<Command> patches;
  for (std::size_t version = 2; version <= kMaxVersions; ++version)
    patches.emplace_back(PatchOrder{.id = id, .detail = "{\"n\":" + std::to_string(version) + "}"});
  put_all(patches);
  EXPECT_EQ(effect_of(PatchOrder{.id = id, .status = "shipped"}), "too_many_versions");
  EXPECT_FALSE(tells_secret(put(EraseOrder{id})));
  reopen();
  EXPECT_EQ(get(id).version(), kMaxVersions + 1);
}

}  // namespace
}  // namespace orderbase
