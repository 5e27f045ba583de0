#include <algorithm>
#include <set>

#include "orders/fingerprint.h"
#include "orders/order_json.h"
#include "store/contract/contract.h"
#include "store/expiry.h"
#include "store/model/audit.h"
#include "store/model/workload.h"

namespace orderbase {
namespace {

CONTRACT_SUITE(Restoring);

std::string line_of(const Order& order) {
  std::string line;
  json::Writer out(line);
  write_exported(out, order);
  return line;
}

RestoreOrder through_an_export(const Order& order) {
  return {must(parse_exported(line_of(order)))};
}

Orders scan_all(Driver& driver, std::size_t limit = 7) {
  Orders orders;
  for (ChangePage page; !page.caught_up;) {
    page = must(driver.store().scan(page.next_cursor, limit));
    for (const Order& order : page.orders) EXPECT_TRUE(orders.emplace(order.id, order).second);
  }
  return orders;
}

// An order of ann's with two versions, from another store.
Order paid_elsewhere(std::uint64_t sequence, const std::string& ref) {
  return {.id = make_order_id(sequence, "ann"),
          .ref = ref,
          .buyer = "ann",
          .seller = "shop",
          .type = "order",
          .symbol = "GBP",
          .amount = decimal("10.00"),
          .created_at = 5,
          .history = {{5, "pending", Decimal()}, {9, "paid", decimal("10.00")}}};
}

TEST_P(Restoring, MovesAShopInAnyOrderAndThenItsLaterChanges) {
  for (const std::uint64_t seed : seeds(2)) {
    SCOPED_TRACE(seed);
    Driver source(GetParam());
    Driver target(GetParam());
    target.opening().variant = seed;
    Workload workload(seed);
    Prng prng(seed);
    Orders orders;
    for (int round = 0; round < 3; ++round) {
      for (int batch = 0; batch < 15; ++batch) {
        source.set_time(source.now() + 5);
        static_cast<void>(source.store().write_and_wait(workload.next_batch(orders, source.now())));
        absorb(orders, source.changes_since(""));
      }
      must(sweep_due_orders(source.store()));
      absorb(orders, source.changes_since(""));
      std::vector<Command> restores;
      for (const auto& [id, order] : scan_all(source)) {
        restores.emplace_back(through_an_export(order));
        std::swap(restores.back(), restores[prng.next() % restores.size()]);
      }
      target.put_all(restores);
      target.reopen();
      const Orders moved = scan_all(target);
      ASSERT_EQ(describe(moved), describe(orders));
      for (const auto& [id, order] : scan_all(source))
        EXPECT_EQ(line_of(moved.at(id)), line_of(order));
      Audit(target, orders, seed).everything();
      EXPECT_EQ(target.differences(), Lines{});
    }
  }
}

TEST_P(Restoring, KeepsWhatRecognisesARepeatOrALateMirror) {
  Driver source(GetParam());
  const OrderId id = source.put(create({.ref = "a", .detail = R"({"n":1})"})).id;
  source.put(PatchOrder{.id = id, .status = "paid", .detail = R"({"n":2})"});
  source.put(RefundOrder{id, "back", decimal("1")});
  const OrderId mirrored = source.put(mirror({.status = "paid", .updated_at = 10})).id;
  source.put(mirror({.status = "paid", .updated_at = 30}));
  put_all({through_an_export(source.get(id)), through_an_export(source.get(mirrored))});

  EXPECT_EQ(effect_of(create({.ref = "a", .detail = R"({"n":1})"})), "unchanged");
  EXPECT_EQ(effect_of(create({.ref = "a", .detail = R"({"n":2})"})), "ref_conflict");
  EXPECT_EQ(effect_of(RefundOrder{id, "back", decimal("1")}), "unchanged");
  EXPECT_EQ(effect_of(mirror({.status = "shipped", .updated_at = 20})), "unchanged");
  EXPECT_EQ(effect_of(PatchOrder{.id = id, .status = "cancelled"}), "updated");
  EXPECT_EQ(effect_of(through_an_export(source.get(id))), "unchanged");
  EXPECT_EQ(balances("shop"), Lines{"GBP 10.00"});
}

TEST_P(Restoring, LaterIdsNeverCollide) {
  const OrderId first = put(create()).id;
  std::set<OrderId> ids{first};
  for (const std::uint64_t ahead : {1, 2, 70, 5'000, 1'000'000'000}) {
    const Order restored =
        paid_elsewhere(sequence_of(*ids.rbegin()) + ahead, std::to_string(ahead));
    ids.insert(put(RestoreOrder{restored}).id);
    if (ahead == 70) reopen();
    for (const OrderId id : put_all(std::vector<Command>(150, create()))) {
      EXPECT_GT(id, restored.id);
      EXPECT_TRUE(ids.insert(id).second);
    }
    EXPECT_EQ(describe(get(restored.id)), describe(restored));
  }
  EXPECT_EQ(scan_all(*this, 1000).size(), ids.size());
  EXPECT_EQ(changes_since("").size(), ids.size());
}

TEST_P(Restoring, RefusesAnIdOrARefThatIsTakenAndAHistoryThatDiffers) {
  const Order own = put(create({.ref = "own"}));
  const Order theirs = put(RestoreOrder{paid_elsewhere(900'000, "theirs")});
  EXPECT_EQ(fault_of(send(RestoreOrder{paid_elsewhere(sequence_of(own.id), "new")})),
            "ref_conflict id");
  EXPECT_EQ(fault_of(send(RestoreOrder{paid_elsewhere(800'000, "own")})), "ref_conflict ref");
  Order forked = theirs;
  forked.history.back().status = "shipped";
  EXPECT_EQ(fault_of(send(RestoreOrder{forked})), "version_conflict history");
  EXPECT_EQ(balances("shop"), Lines{"GBP 10.00"});
}

TEST_P(Restoring, TellsAnotherOrderWithTheSameIdAndTimesAtAnyVersion) {
  Order first = paid_elsewhere(77, "a");
  first.history.pop_back();
  Order other = paid_elsewhere(77, "a");
  other.fingerprint = fingerprint_of(first) + 1;
  put(RestoreOrder{first});
  EXPECT_EQ(fault_of(send(RestoreOrder{other})), "ref_conflict id");
  put(PatchOrder{.id = first.id, .status = "paid", .updated_at = 9});
  EXPECT_EQ(effect_of(RestoreOrder{first}), "unchanged");
  first.amount = Decimal(99);
  EXPECT_EQ(fault_of(send(RestoreOrder{first})), "ref_conflict id");
}

TEST_P(Restoring, RefusesAnOrderThatCannotHaveBeen) {
  const auto fault_with = [this](auto spoil) {
    Order order = paid_elsewhere(77, "a");
    spoil(order);
    return fault_of(send(RestoreOrder{order}));
  };
  EXPECT_EQ(fault_with([](Order& o) { o.id ^= 1; }), "invalid_parameter id");
  EXPECT_EQ(fault_with([](Order& o) { o.id |= OrderId{1} << 63; }), "invalid_parameter id");
  EXPECT_EQ(fault_with([](Order& o) { o.history[1].at = 4; }), "invalid_parameter history");
  EXPECT_EQ(fault_with([](Order& o) { o.amount = Decimal(9); }), "invalid_parameter settled");
  EXPECT_EQ(fault_with([](Order& o) {
              o.refunds = {{"r", Decimal(1), 9}};
            }),
            "invalid_parameter refunded");
  const auto cancel_out = [](Order& o) {
    o.refunds = {{"r", Decimal(-5), 9}, {"s", Decimal(5), 9}};
  };
  EXPECT_EQ(fault_with(cancel_out), "invalid_parameter refunds");
  EXPECT_EQ(fault_with([](Order& o) { o.history[0].settled = Decimal(99); }),
            "invalid_parameter history");
  EXPECT_EQ(fault_with([](Order& o) { o.history[1].status = "refunded"; }),
            "invalid_parameter refunded");
  EXPECT_EQ(fault_with([](Order& o) { o.seller = ""; }), "invalid_parameter seller");
  EXPECT_EQ(fault_with([](Order& o) { o.history[1].status = "retired"; }), "ok");
}

TEST_P(Restoring, RefusesLegsAndHoldsThatDoNotAddUp) {
  Driver source(GetParam());
  const std::vector<LegRequest> legs{{.name = "fee", .to = "platform", .amount = Decimal(2)}};
  const OrderId id = source.put(create({.hold = true, .legs = legs})).id;
  const Order paid = source.put(PatchOrder{.id = id, .status = "paid"});
  const auto code_with = [&](auto spoil) {
    Order order = paid;
    spoil(order);
    return effect_of(RestoreOrder{order});
  };
  EXPECT_EQ(code_with([](Order& o) { o.legs[0].settled = Decimal(1); }), "invalid_parameter");
  EXPECT_EQ(code_with([](Order& o) { o.legs.clear(); }), "invalid_parameter");
  EXPECT_EQ(code_with([](Order& o) { o.history[1].legs.clear(); }), "invalid_parameter");
  EXPECT_EQ(code_with([](Order& o) { o.history[1].legs[0].to = "other"; }), "invalid_parameter");
  EXPECT_EQ(code_with([](Order& o) { o.history[1].expired = true; }), "invalid_parameter");
  EXPECT_EQ(code_with([](Order& o) { o.history[0].holds[0].amount = Decimal(-1); }),
            "invalid_parameter");
  EXPECT_EQ(code_with([](Order& o) { o.tags = {"a", "a"}; }), "invalid_parameter");
  EXPECT_EQ(code_with([](Order&) {}), "created");
}

TEST_P(Restoring, ARefusedAtomicBatchLeavesNothing) {
  const Order far = paid_elsewhere(5'000'000, "far");
  put(create());
  const Batch batch{{RestoreOrder{far}, create(), PatchOrder{.id = far.id + 99 * kSlots}},
                    /*atomic=*/true};
  EXPECT_EQ(code_of(store().write_and_wait(batch)), "not_found");
  EXPECT_EQ(code_of(store().get(far.id)), "not_found");
  put(create());
  reopen();
  EXPECT_EQ(scan_all(*this).size(), 2);
}

}  // namespace
}  // namespace orderbase
