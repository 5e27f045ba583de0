#include <chrono>

#include "store/contract/money.h"

namespace orderbase {
namespace {

class MixedBatches : public MoneyContract {
 protected:
  // "effect id" for each entry, or the code of the batch's refusal.
  Lines answer_to(const Batch& batch) {
    const BatchResult result = store().write_and_wait(batch);
    if (!result) return {code_of(result)};
    Lines lines;
    for (const Result<Outcome>& outcome : *result)
      lines.push_back(describe(outcome) + " " + std::to_string(must(outcome).id));
    return lines;
  }

  static std::string exists(OrderId id) { return "unchanged " + std::to_string(id); }
};

ON_EVERY_STORE(MixedBatches);

TEST_P(MixedBatches, PayABasketWholeOrNameTheEntryThatFailed) {
  const std::vector<OrderId> ids =
      put_all({create({.hold = true, .legs = LegList{fee_leg("1")}}), create({.seller = "mill"})});
  std::vector<Command> commands{PatchOrder{.id = ids[0], .status = "paid"},
                                RefundOrder{ids[0], "discount", decimal("2")},
                                create({.seller = "courier", .amount = "3", .status = "paid"}),
                                PatchOrder{.id = ids[1], .status = "paid", .if_version = 2}};
  const BatchResult refused = store().write_and_wait({.commands = commands, .atomic = true});
  ASSERT_EQ(code_of(refused), "version_conflict");
  EXPECT_EQ(refused.error().details->index, 3U);
  EXPECT_EQ(refused.error().details->status, "pending");
  EXPECT_EQ(describe(accounts_all({})), Lines{"ann GBP 0 held 10.00"});

  commands.back() = PatchOrder{.id = ids[1], .status = "paid"};
  must(store().write_and_wait({.commands = commands, .atomic = true}));
  EXPECT_EQ(describe(accounts_all({})),
            (Lines{"ann GBP -21.00 held 0.00", "courier GBP 3 held 0", "mill GBP 10.00 held 0",
                   "platform GBP 1 held 0", "shop GBP 7.00 held 0"}));
}

TEST_P(MixedBatches, MaySpanBuyers) {
  const OrderId bobs = put(create({.buyer = "bob"})).id;
  const Batch trade{{create({.status = "paid"}), PatchOrder{.id = bobs, .status = "paid"}}, true};
  EXPECT_EQ(code_of(store().write_and_wait(trade)), unless_sharded("ok"));
  EXPECT_EQ(balances("shop"), GetParam().is_sharded ? Lines{} : Lines{"GBP 20.00"});
}

TEST_P(MixedBatches, ARefMakesARepeatChangeNothingForADay) {
  const OrderId open = put(create()).id;
  const Batch batch = batch_with_ref(
      "pay",
      {PatchOrder{.id = open, .status = "paid", .if_version = 1}, create({.status = "paid"})});
  const OrderId made = must(store().write_and_wait(batch)).at(1)->id;
  EXPECT_EQ(answer_to(batch), (Lines{exists(open), exists(made)}));

  set_time(kNow + std::chrono::milliseconds(kBatchRefLifetime).count() - 1);
  must(store().write_and_wait(batch_with_ref("another", {create()})));
  must(store().rebuild(std::nullopt, {}));
  reopen();
  EXPECT_EQ(answer_to(batch), (Lines{exists(open), exists(made)}));
  EXPECT_EQ(balances("shop"), Lines{"GBP 20.00"});
}

TEST_P(MixedBatches, ARefIsRefusedForAnotherBatchOfAnyBuyer) {
  const OrderId id = must(store().write_and_wait(batch_with_ref("pay", {create()}))).at(0)->id;
  EXPECT_EQ(answer_to(batch_with_ref("pay", {create({.amount = "10"})})), Lines{exists(id)});
  for (const Draft& draft : {Draft{.amount = "11"}, Draft{.hold = true}, Draft{.buyer = "bob"},
                             Draft{.buyer = "cy"}, Draft{.buyer = "di"}, Draft{.buyer = "ed"}}) {
    EXPECT_EQ(answer_to(batch_with_ref("pay", {create(draft)})), Lines{"ref_conflict"})
        << describe(create(draft));
  }
  EXPECT_EQ(total({.seller = "shop"}), 1U);
}

TEST_P(MixedBatches, ARefusedOneLeavesItsRefFreeAndOneThatChangedNothingTakesIt) {
  const Batch pay = batch_with_ref("pay", {create({.status = "paid", .require_funds = true})});
  EXPECT_EQ(answer_to(pay), Lines{"insufficient_funds"});
  fund("ann", "10");
  EXPECT_EQ(describe(must(store().write_and_wait(pay))), Lines{"created"});

  const OrderId id = put(create()).id;
  const Batch untag = batch_with_ref("untag", {PatchOrder{.id = id, .tags = Lines()}});
  EXPECT_EQ(answer_to(untag), Lines{exists(id)});
  put(PatchOrder{.id = id, .tags = Lines{"new"}});
  reopen();
  EXPECT_EQ(answer_to(untag), Lines{exists(id)});
  EXPECT_EQ(get(id).tags, Lines{"new"});
}

}  // namespace
}  // namespace orderbase
