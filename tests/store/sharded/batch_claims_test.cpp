// A batch's ref is one for the whole store, though its receipt is in its buyer's shard.

#include <algorithm>
#include <future>

#include "store/sharded/fixture.h"
#include "store/sharded/tables/tables.h"
#include "store/sharded/write/batch_refs.h"
#include "store/sharded/write/group_commit.h"

namespace orderbase::sharded {
namespace {

class BatchClaims : public ShardedTest {
 protected:
  static constexpr Timestamp kLifetime = std::chrono::milliseconds(kBatchRefLifetime).count();

  Batch batch_for(Shard shard, const std::string& ref, const char* status = "paid") const {
    return batch_with_ref(ref, {create({.buyer = name_in(shard, "b"), .status = status})});
  }

  static std::string answer(Store& server, Batch batch) {
    const BatchResult result = server.write_and_wait(std::move(batch));
    return result ? describe(result->at(0)) : code_of(result);
  }

  std::size_t count_rows(const Table& table) const {
    std::size_t count = 0;
    for (Shard shard = 0; shard < shards.size(); ++shard) count += rows_of(shard, table).size();
    return count;
  }
};

TEST_F(BatchClaims, ARefConflictsWithABatchForAnyShard) {
  const std::string ref = name_in(0, "ref");
  const std::unique_ptr<Store> other = other_server();
  EXPECT_EQ(answer(store(), batch_for(1, ref)), "created");
  EXPECT_EQ(answer(*other, batch_for(0, ref)), "ref_conflict");
  EXPECT_EQ(answer(*other, batch_for(2, ref)), "ref_conflict");
  EXPECT_EQ(answer(*other, batch_for(1, ref, "pending")), "ref_conflict");
  EXPECT_EQ(answer(*other, batch_for(1, ref)), "unchanged");
  EXPECT_EQ(count_rows(kOrders), 1U);
}

TEST_F(BatchClaims, ARefusedBatchLeavesItsRefFreeForAnotherShard) {
  EXPECT_EQ(answer(store(), batch_for(1, "r", "lost")), "invalid_parameter");
  EXPECT_EQ(answer(store(), batch_for(2, "r")), "created");
  EXPECT_EQ(answer(store(), batch_for(1, "r")), "ref_conflict");
}

TEST_F(BatchClaims, ABatchThatStalledAfterItsClaimCannotCommitLater) {
  const Batch stalled = batch_for(1, "r");
  SubBatch sub_batch{.shard = 1, .commands = {0}};
  std::array requests{ClaimRequest{&*stalled.ref, 1, &sub_batch.claim}};
  claim_batch_refs(shards, shards.of_name("r"), requests, now());
  ASSERT_GT(sub_batch.claim.number, 0U);
  EXPECT_EQ(answer(store(), batch_for(2, "r")), "created");

  Heads heads(*engine);
  PolicyTable policies(shards, heads);
  std::vector<GroupCommit::Member> members{{&stalled, &sub_batch}};
  GroupCommit(shards, heads, policies, {{}, opening().clock, 1 << 20, 0}).run(1, members);
  EXPECT_FALSE(members[0].result.has_value());
  EXPECT_EQ(members[0].redo, WriteStep::kClaim);
  EXPECT_EQ(count_rows(kOrders), 1U);
}

TEST_F(BatchClaims, OfConcurrentBatchesForDifferentShardsOneCommits) {
  const std::array servers{other_server(), other_server()};
  for (const char* ref : {"a", "b", "c", "d", "e"}) {
    std::vector<std::future<std::string>> sent;
    for (Shard shard = 0; shard < shards.size(); ++shard) {
      sent.push_back(std::async(std::launch::async, [&, shard] {
        return answer(*servers.at(shard % 2), batch_for(shard, ref));
      }));
    }
    Lines answers;
    for (std::future<std::string>& one : sent) answers.push_back(one.get());
    std::ranges::sort(answers);
    EXPECT_EQ(answers, (Lines{"created", "ref_conflict", "ref_conflict"}));
  }
  EXPECT_EQ(count_rows(kOrders), 5U);
}

TEST_F(BatchClaims, RowsAreErasedOnlyAfterTheirLifetime) {
  const std::string ref = name_in(0, "ref");
  EXPECT_EQ(answer(store(), batch_for(1, ref)), "created");
  set_time(kNow + kLifetime);
  trim_batch_refs(shards, now());
  EXPECT_EQ(answer(store(), batch_for(2, ref)), "ref_conflict");
  EXPECT_EQ(answer(store(), batch_for(1, ref)), "unchanged");
  EXPECT_EQ(count_rows(kBatchRefTimes), 2U);
  set_time(kNow + 3 * kLifetime);
  trim_batch_refs(shards, now());
  EXPECT_EQ(count_rows(kBatchRefs) + count_rows(kBatchRefTimes), 0U);
  EXPECT_EQ(answer(store(), batch_for(2, ref)), "created");
}

}  // namespace
}  // namespace orderbase::sharded
