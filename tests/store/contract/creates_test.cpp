#include <set>

#include "orders/limits.h"
#include "orders/order_json.h"
#include "store/contract/contract.h"

namespace orderbase {
namespace {

CONTRACT_SUITE(Creates);
CONTRACT_SUITE(Repeats);

Draft full_draft() {
  return {.ref = "r",
          .type = "trade",
          .status = "paid",
          .refunded = "1.50",
          .items = one_item("mug", "2.50"),
          .detail = R"({"b":1,"a":{"y":2,"x":3}})",
          .created_at = 100,
          .updated_at = 200};
}

TEST_P(Creates, FieldsLeftOutTakeTheirDefaults) {
  const Order order = put(create());
  EXPECT_EQ(describe(order), std::to_string(order.id) +
                                 " - ann shop order GBP 10.00 created 1000000 refunded 0 []"
                                 " items [] {} [1000000 pending 0]");
  EXPECT_EQ(describe(get(order.id)), describe(order));
}

TEST_P(Creates, EveryFieldComesBackAsGiven) {
  Draft draft = full_draft();
  draft.buyer = "张三";
  draft.seller = std::string(255, 's');
  draft.items->push_back({});
  draft.items->push_back({"", "茶", decimal("-0.500"), decimal("0"), R"({"hot":true})"});
  const Order order = get(put(create(draft)).id);
  EXPECT_EQ((Lines{*order.ref, order.buyer, order.seller, order.type, order.detail}),
            (Lines{"r", "张三", draft.seller, "trade", *draft.detail}));
  EXPECT_EQ(describe(order.items), describe(*draft.items));
  EXPECT_EQ(order.created_at, 100);
  EXPECT_EQ(describe(order.history), Lines{"200 paid 8.50"});
  EXPECT_EQ(describe(order.refunds), Lines{"200 - 1.50"});
}

TEST_P(Creates, TheCreationTimeIsNeverAfterTheUpdateTime) {
  EXPECT_EQ(put(create({.created_at = 0})).updated_at(), 0);
  EXPECT_EQ(put(create({.updated_at = 5})).created_at, 5);
  EXPECT_EQ(put(create({.updated_at = kLatestTime})).created_at, kNow);
  EXPECT_EQ(effect_of(create({.created_at = 6, .updated_at = 5})), "invalid_parameter");
}

TEST_P(Creates, AnOrderCreatedAsRefundedHasOneRefundOfItAll) {
  for (const std::string& amount : Lines{"10.00", "-3"}) {
    const Order order = put(create({.amount = amount, .status = "refunded", .created_at = 7}));
    EXPECT_EQ(describe(order.refunds), Lines{"7 - " + amount});
    EXPECT_EQ(order.refunded, order.amount);
  }
  EXPECT_EQ(put(create({.status = "paid", .refunded = "10"})).status(), "paid");
  EXPECT_EQ(ledger("ann"), Lines{});
}

TEST_P(Creates, ARefusalNamesTheFieldAndStoresNothing) {
  const std::vector<std::pair<Draft, std::string>> cases = {
      {{.ref = ""}, "ref"},
      {{.buyer = std::string(256, 'b')}, "buyer"},
      {{.seller = "a\nb"}, "seller"},
      {{.type = "\xff"}, "type"},
      {{.symbol = ""}, "symbol"},
      {{.status = "lost"}, "status"},
      {{.status = "paid", .refunded = "-1"}, "refunded"},
      {{.created_at = -1}, "created_at"},
      {{.updated_at = kLatestTime + 1}, "updated_at"}};
  for (const auto& [draft, param] : cases) {
    EXPECT_EQ(fault_of(send(create(draft))), "invalid_parameter " + param);
  }
  EXPECT_FALSE(send(create({.status = "paid", .refunded = "10.01"})));
  EXPECT_TRUE(changes_since("").empty());
}

TEST_P(Creates, AnOrderPastALimitIsRefused) {
  Items items;
  for (std::size_t i = 0; i < kMaxItems; ++i) items.push_back({});
  EXPECT_EQ(get(put(create({.items = items})).id).items.size(), kMaxItems);
  items.push_back({});
  EXPECT_EQ(effect_of(create({.items = items})), "too_large");
  EXPECT_EQ(effect_of(create({.detail = padding(kMaxOrderBytes)})), "too_large");

  CreateOrder too_precise = create();
  too_precise.amount = Decimal(1, Decimal::kMaxScale + 1);
  EXPECT_EQ(fault_of(send(too_precise)), "invalid_parameter amount");
}

TEST_P(Creates, AnIdCarriesItsBuyersSlot) {
  std::set<std::uint64_t> sequences;
  for (const char* buyer : {"ann", "bob", "ann", "张三"}) {
    const OrderId id = put(create({.buyer = buyer})).id;
    EXPECT_EQ(id % 1024, hash_of(buyer) % 1024);
    EXPECT_TRUE(sequences.insert(sequence_of(id)).second);
  }
}

TEST_P(Creates, OnlyTheWholeIdFindsAnOrder) {
  EXPECT_EQ(code_of(store().get(1024)), "not_found");
  const OrderId id = put(create()).id;
  for (const OrderId other : {OrderId{0}, id ^ 1, id + 1024, id - 1024, ~OrderId{0}}) {
    EXPECT_EQ(code_of(store().get(other)), "not_found") << other;
    EXPECT_EQ(effect_of(PatchOrder{.id = other, .status = "paid"}), "not_found") << other;
  }
}

TEST_P(Creates, IdsPastWhatADoubleHoldsStayExact) {
  opening().first_sequence = (std::uint64_t{1} << 53) + 1;
  const std::vector<OrderId> ids = put_all(std::vector<Command>(300, create({.status = "paid"})));
  const OrderId id = put(PatchOrder{.id = ids[7], .status = "shipped"}).id;
  reopen();
  EXPECT_GT(id, OrderId{1} << 63);
  EXPECT_EQ(list_all({.filter = {.seller = "shop", .statuses = {"shipped"}}}).at(0).id, id);
  EXPECT_EQ(entries_all({.party = "ann"}).at(292).key.order_id, id);
  EXPECT_GT(put(create()).id, ids.back());

  std::string text;
  json::Writer out(text);
  write_order(out, get(id));
  EXPECT_NE(text.find("\"id\":\"" + std::to_string(id) + "\""), std::string::npos) << text;
}

TEST_P(Repeats, GiveTheOrderAsItIsNow) {
  const OrderId id = put(create({.ref = "r"})).id;
  EXPECT_EQ(effect_of(create({.ref = "r"})), "unchanged");
  const Order patched =
      put(PatchOrder{.id = id, .status = "paid", .detail = R"({"a":1})", .amount = decimal("12")});
  set_time(kNow + 5000);
  reopen();
  EXPECT_EQ(describe(put(create({.ref = "r"}))), describe(patched));
  EXPECT_EQ(
      effect_of(create({.ref = "r", .amount = "12", .status = "paid", .detail = R"({"a":1})"})),
      "ref_conflict");
  EXPECT_EQ(total({.buyer = "ann"}), 1U);
}

TEST_P(Repeats, CompareByValueBeforeAndAfterAnUpdate) {
  const OrderId id = put(create(full_draft())).id;
  const Draft same{.ref = "r",
                   .type = "trade",
                   .amount = "10",
                   .status = "paid",
                   .refunded = "1.5000",
                   .items = one_item("mug", "2.5"),
                   .detail = R"({"a":{"x":3,"y":2},"b":1})",
                   .updated_at = 200,
                   .require_funds = true};
  EXPECT_EQ(effect_of(create(same)), "unchanged");
  put(RefundOrder{id, "back", decimal("1")});
  EXPECT_EQ(effect_of(create(same)), "unchanged");
}

TEST_P(Repeats, ADefaultSpelledOutIsTheSameRequest) {
  put(create({.ref = "r"}));
  EXPECT_EQ(effect_of(create({.ref = "r",
                              .type = "order",
                              .status = "pending",
                              .refunded = "0.0",
                              .items = Items(),
                              .detail = "",
                              .created_at = kNow})),
            "unchanged");
}

TEST_P(Repeats, AnyDifferenceIsAConflictThatNamesTheStoredOrder) {
  const OrderId id = put(create(full_draft())).id;
  std::vector<Draft> others(10, full_draft());
  others[0].type = "order";
  others[1].symbol = "USD";
  others[2].amount = "10.01";
  others[3].status = "shipped";
  others[4].refunded.reset();
  others[5].items = one_item("mug", "2.51");
  others[6].items.reset();
  others[7].detail = R"({"b":"1","a":{"y":2,"x":3}})";
  others[8].created_at = 101;
  others[9].updated_at = 201;
  for (const char* status : {"shipped", "delivered"}) {
    for (const Draft& other : others) {
      const Result<Outcome> outcome = send(create(other));
      ASSERT_EQ(describe(outcome), "ref_conflict") << describe(Command(create(other)));
      EXPECT_EQ(outcome.error().order_id, id);
    }
    put(PatchOrder{.id = id, .status = status});
  }
}

TEST_P(Repeats, ARefBelongsToOneBuyerAndOneSeller) {
  const std::vector<Command> commands = {create({.ref = "r", .buyer = "1", .seller = "23"}),
                                         create({.ref = "r", .buyer = "12", .seller = "3"}),
                                         create({.ref = "r", .buyer = "23", .seller = "1"}),
                                         create({.ref = "r", .buyer = "1", .seller = "3"}),
                                         create({.ref = "r1", .buyer = "2", .seller = "3"}),
                                         create({.ref = "R", .buyer = "1", .seller = "23"})};
  const std::vector<OrderId> ids = put_all(commands);
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), commands.size());
  EXPECT_EQ(put_all(commands), ids);
}

TEST_P(Repeats, OneRefSharedByThousandsOfBuyers) {
  std::vector<Command> commands;
  for (int i = 0; i < 3000; ++i) {
    commands.emplace_back(create({.ref = "1", .buyer = std::to_string(i), .created_at = 9000 - i}));
  }
  const std::vector<OrderId> ids = put_all(commands);
  reopen();
  EXPECT_EQ(put_all(commands), ids);
  EXPECT_EQ(total({.ref = "1"}), 3000U);
  EXPECT_EQ(total({.buyer = "1234", .ref = "1"}), 1U);

  std::vector<OrderId> listed;
  for (const Order& order : list_all({.filter = {.ref = "1"}, .limit = 700})) {
    listed.push_back(order.id);
  }
  EXPECT_EQ(listed, ids);
}

TEST_P(Creates, ARepeatWithoutAStatusIsKnownAfterTheInitialOneHasChanged) {
  const auto start_with = [this](const char* initial) {
    opening().lifecycle = must(Lifecycle::define(Lifecycle().statuses(), initial));
    reopen();
  };
  const Lines initials{"pending", "paid", "completed"};
  for (const std::string& initial : initials) {
    start_with(initial.c_str());
    put(create({.ref = initial}));
    put(PatchOrder{.id = put(create({.ref = initial + " patched"})).id, .detail = R"({"a":1})"});
  }
  put(create({.ref = "named", .status = "shipped"}));
  for (const std::string& initial : initials) {
    start_with(initial.c_str());
    for (const std::string& ref : initials) {
      EXPECT_EQ(effect_of(create({.ref = ref})), "unchanged") << ref << " under " << initial;
      EXPECT_EQ(effect_of(create({.ref = ref + " patched"})), "unchanged") << ref;
      EXPECT_EQ(effect_of(create({.ref = ref, .amount = "11"})), "ref_conflict") << ref;
    }
    EXPECT_EQ(effect_of(create({.ref = "named"})), "ref_conflict");
  }
}

}  // namespace
}  // namespace orderbase
