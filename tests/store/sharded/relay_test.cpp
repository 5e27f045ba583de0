#include <atomic>

#include "store/sharded/fixture.h"
#include "store/sharded/relay/relay_applier.h"
#include "store/sharded/relay/relay_marks.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

using Relaying = ShardedTest;
using ShardedWrites = ShardedTest;

TEST_F(Relaying, TheBuyerSeesAWriteAtOnceAndTheSellerAfterTheRelay) {
  put(create({.ref = "r", .status = "paid"}));
  EXPECT_EQ(total({.buyer = "ann"}), 1U);
  EXPECT_EQ(total({.buyer = "ann", .ref = "r"}), 1U);
  EXPECT_EQ(balances("ann"), Lines{"GBP -10.00"});
  EXPECT_EQ(total({.seller = "shop"}), 0U);
  settle();
  EXPECT_EQ(total({.seller = "shop"}), 1U);
  EXPECT_EQ(total({.ref = "r"}), 1U);
  EXPECT_EQ(balances("shop"), Lines{"GBP 10.00"});
}

TEST_F(Relaying, AnApplierThatWakesLateChangesNothing) {
  const OrderId id = put(create({.status = "paid"})).id;
  Heads heads(*engine);
  RelayApplier late(shards, {shards.of_name("shop")});
  late.deliver({{shards.size(), std::nullopt}});
  const LastChanges early = heads.fetch();
  put(RefundOrder{id, "back", decimal("4")});
  settle();
  const Rows marks = rows_of(shards.of_name("shop"), kRelay);
  EXPECT_GT(late.deliver(early).changes, 0U);
  EXPECT_EQ(ledger("shop"),
            (Lines{"1000000 ann GBP 10.00 = 10.00", "1000000 ann GBP -4.00 = 6.00"}));
  EXPECT_EQ(rows_of(shards.of_name("shop"), kRelay), marks);
}

TEST_F(Relaying, DeliveringEverythingAgainChangesNothing) {
  put_all(std::vector<Command>(2000, create({.status = "paid"})));
  settle();
  edit(shards.of_name("shop"), [](Transaction& open) { open.erase(kRelay, {"delivered"}); });
  settle();
  EXPECT_EQ(balances("shop"), Lines{"GBP 20000.00"});
  EXPECT_EQ(differences(), Lines{});
}

TEST_F(Relaying, ADebitThatWouldBeRefusedFetchesItsCredits) {
  put(create({.buyer = apart_from("ann"), .seller = "ann", .status = "paid"}));
  ASSERT_EQ(balances("ann"), Lines{});
  EXPECT_EQ(effect_of(create({.status = "paid", .require_funds = true})), "created");
  EXPECT_EQ(effect_of(create({.status = "paid", .require_funds = true})), "insufficient_funds");
}

TEST_F(Relaying, LagIsNoDifference) {
  put_all(std::vector<Command>(50, create({.status = "paid"})));
  EXPECT_EQ(differences(), Lines{});
}

TEST_F(ShardedWrites, IdsSkipAtOnceWhenAShardHasGoneBack) {
  const Shard shard = shards.of_name("ann");
  const OrderId first = put(create()).id;
  EXPECT_EQ(sequence_of(put(create()).id), sequence_of(first) + 1);
  edit(shard, [](Transaction& open) {
    open.erase(kChanges, {open.head().last_change.position});
    --open.head().last_change.position;
  });
  EXPECT_GT(sequence_of(put(create()).id), kSkippedSequences);
}

TEST_F(ShardedWrites, AnAtomicBatchTakesOneBuyer) {
  const Batch batch{{create(), create({.buyer = "bob"})}, /*atomic=*/true};
  EXPECT_EQ(fault_of(store().write_and_wait(batch)), "unsupported orders[1].buyer");
  EXPECT_EQ(total({.buyer = "ann"}), 0U);
}

TEST_F(ShardedWrites, ConcurrentBatchesShareCommitsAndAreFinishedAtClosing) {
  std::atomic<int> accepted = 0;
  for (int i = 0; i < 600; ++i) {
    Batch batch{{create({.status = "paid"}), create({.status = i % 3 == 0 ? "lost" : "paid"})},
                /*atomic=*/true};
    store().write(std::move(batch), [&](const BatchResult& result) { accepted += result ? 1 : 0; });
  }
  close();
  EXPECT_EQ(accepted, 400);
  EXPECT_EQ(balances("ann"), Lines{"GBP -8000.00"});
  EXPECT_LT(rows_of(shards.of_name("ann"), kChanges).size(), 400U);
}

TEST_F(ShardedWrites, NamesAreBytes) {
  const Lines names{"ann",    "Ann",    "ann ", "añn",
                    "a'n\\n", "a\"n%_", "縗'",  "'); DROP TABLE orders; --"};
  for (const std::string& name : names)
    put(create(
        {.ref = name, .buyer = name, .seller = name + "!", .symbol = name, .status = "paid"}));
  settle();
  for (const std::string& name : names) {
    EXPECT_EQ(balances(name + "!"), Lines{name + " 10.00"});
    EXPECT_EQ(total({.buyer = name}), 1U) << name;
    EXPECT_EQ(list_all({.filter = {.ref = name}}).at(0).buyer, name);
  }
}

// This many rows go to MariaDB as a binary bulk write, and queries in text must still find them.
TEST_F(ShardedWrites, ManyRowsKeepTheirNamesAndTimes) {
  const std::vector<Timestamp> times{0, 1, 86'400'000, 951'782'399'999, kLatestTime};
  for (const std::string& name : Lines{"a'n\\n ", "縗\"", "0"}) {
    std::vector<Command> commands;
    for (std::size_t i = 0; i < 20; ++i) {
      commands.emplace_back(create({.ref = name + std::to_string(i),
                                    .buyer = name,
                                    .seller = name + "!",
                                    .status = "paid",
                                    .created_at = times[i % times.size()]}));
    }
    const std::vector<OrderId> ids = put_all(commands);
    EXPECT_EQ(put_all(commands), ids);
    settle();
    for (const Timestamp time : times)
      EXPECT_EQ(total({.seller = name + "!", .created = {time, time + 1}}), 4U) << name << time;
  }
  EXPECT_EQ(differences(), Lines{});
}

}  // namespace
}  // namespace orderbase::sharded
