// Tests of the behaviour that the sharded store needs from every engine.

#include <algorithm>
#include <future>

#include "store/harness/prng.h"
#include "store/sharded/fixture.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

using Engines = ShardedTest;

// Whether the cells after the prefix satisfy the bound, comparing only as many as the bound has.
bool is_within(const Key& rest, const Bound& bound, bool is_lower) {
  const Key start(rest.begin(), rest.begin() + bound.key.size());
  if (start == bound.key) return bound.is_inclusive || bound.key.empty();
  return (start > bound.key) == is_lower;
}

TEST_F(Engines, ManyPrefixScansGiveWhatEachGivesAlone) {
  edit(1, [](Transaction& open) {
    for (std::uint64_t ref = 0; ref < 250; ++ref) {
      for (std::uint64_t buyer = 0; buyer < (ref == 240 ? 300 : ref % 5); ++buyer)
        open.insert(kRefLookup, {std::to_string(ref), std::to_string(buyer), "shop", buyer, 0U});
    }
  });
  std::vector<Query> scans;
  scans.reserve(260);
  for (int ref = 0; ref < 260; ++ref)
    scans.emplace_back(Scan{&kRefLookup, {.prefix = {std::to_string(ref % 255)}}, 3});
  const std::unique_ptr<Session> session = engine->read(1, ReadMode::kSnapshot);
  const std::vector<Rows> together = session->read_all(scans);
  ASSERT_EQ(together.size(), scans.size());
  EXPECT_EQ(together[4].size(), 3U);
  for (std::size_t i = 0; i < scans.size(); ++i)
    EXPECT_EQ(together[i], session->read(scans[i])) << i;
}

TEST_F(Engines, AScanGivesTheRowsOfItsRangeInOrder) {
  const Lines names{"a", "a ", "a!", "ab", "b", "~", "é", "縗"};
  const std::vector<std::uint64_t> times{0, 9, 10, 1000, kLatestTime};
  const std::vector<std::uint64_t> ids{0, 9, 10, 99, 1'000'000, std::uint64_t{1} << 63};
  Rows all;
  for (const std::string& name : names) {
    for (const std::uint64_t time : times) {
      for (const std::uint64_t id : ids) all.push_back({name, time, id, "r", "t", "s", "u", name});
    }
  }
  for (const Shard shard : {0, 1, 2}) {
    edit(shard, [&](Transaction& open) {
      for (const Row& row : all) open.insert(kLists, row);
    });
  }
  Prng prng(1);
  const auto cells = [&](std::size_t first, std::size_t end) {
    const Row& row = all[prng.between(0, all.size() - 1)];
    return Key(row.begin() + first, row.begin() + end);
  };
  const std::unique_ptr<Session> session = engine->read(1, ReadMode::kSnapshot);
  for (int round = 0; round < 300; ++round) {
    const std::size_t fixed = prng.between(0, 2);
    const auto bound = [&] {
      return Bound{cells(fixed, prng.between(fixed, 3)), prng.between(0, 1) == 1};
    };
    const Scan scan{&kLists,
                    {cells(0, fixed), bound(), bound()},
                    std::size_t(prng.between(1, 300)),
                    round % 2 == 1};
    Rows expected;
    std::ranges::copy_if(all, std::back_inserter(expected), [&](const Row& row) {
      const Key rest(row.begin() + fixed, row.end());
      return Key(row.begin(), row.begin() + fixed) == scan.range.prefix &&
             is_within(rest, scan.range.from, true) && is_within(rest, scan.range.to, false);
    });
    if (scan.is_descending) std::ranges::reverse(expected);
    expected.resize(std::min(expected.size(), scan.limit));
    ASSERT_EQ(session->read(scan), expected) << "round " << round;
  }
}

TEST_F(Engines, AKeyWithTheDefaultInItsLastCellSortsAndBoundsLikeAnyOther) {
  Rows all;
  for (const std::uint64_t is_credit : {0, 1}) {
    for (const std::uint64_t line : {0, 1, 10})
      all.push_back({"ann", 5U, 7U, 1U, is_credit, line, line > 0 ? "fee" : "", "bob", "GBP", "1"});
  }
  edit(1, [&](Transaction& open) {
    for (const Row& row : all) open.insert(kLedger, row);
  });
  const std::unique_ptr<Session> session = engine->read(1, ReadMode::kSnapshot);
  for (auto row = all.begin(); row != all.end(); ++row) {
    const Key key = kLedger.key_of(*row);
    const auto within = [&](const Range& range) { return session->read(Scan{&kLedger, range, 9}); };
    EXPECT_EQ(session->read(Lookup{&kLedger, {key}}), Rows{*row});
    EXPECT_EQ(within({.from = {key}}), Rows(row, all.end()));
    EXPECT_EQ(within({.from = excluding(key)}), Rows(row + 1, all.end()));
    EXPECT_EQ(within({.to = {key}}), Rows(all.begin(), row + 1));
    EXPECT_EQ(within({.to = excluding(key)}), Rows(all.begin(), row));
  }
}

TEST_F(Engines, LongTextsCanBeLeftOutAndManyOfThemWritten) {
  const std::string large(std::size_t{6} << 20, 'x');
  edit(1, [&](Transaction& open) {
    for (const char* name : {"a", "b", "c", "d"}) open.put(kMeta, {name, large});
    open.put(kMeta, {"e", "$é"});
  });
  const std::unique_ptr<Session> session = engine->read(1, ReadMode::kLatest);
  EXPECT_EQ(session->read(Scan{&kMeta, {.from = {{"d"}}}, 9, false, 3}),
            (Rows{{"d", Cell()}, {"e", "$é"}}));
  EXPECT_EQ(session->read(Lookup{&kMeta, {{"e"}}, 2}), (Rows{{"e", Cell()}}));
  EXPECT_EQ(session->read(Lookup{&kMeta, {{"d"}}, 3, /*cuts_texts=*/true}), (Rows{{"d", "xxx"}}));
  const Rows rows = session->read(Scan{&kMeta, {}, 4});
  EXPECT_EQ(std::ranges::count(rows, Cell(large), [](const Row& row) { return row[1]; }), 4);
}

TEST_F(Engines, ATransactionSeesItsWritesWithErasuresFirstBetweenReads) {
  edit(1, [](Transaction& open) {
    open.put(kMeta, {"kept", "1"});
    open.erase(kMeta, {"kept"});
    open.put(kMeta, {"gone", "1"});
    open.read(Lookup{&kRelay, {{"other"}}});
    open.erase(kMeta, {"gone"});
    open.put(kMeta, {"last", "1"});
    open.put(kMeta, {"last", "2"});
    EXPECT_EQ(open.read(Scan{&kMeta, {}, 9}), (Rows{{"kept", "1"}, {"last", "2"}}));
  });
  EXPECT_THROW(edit(1,
                    [](Transaction& open) {
                      open.erase(kMeta, {"kept"});
                      open.insert(kMeta, {"last", "3"});
                    }),
               Failure);
  EXPECT_EQ(rows_of(1, kMeta), (Rows{{"kept", "1"}, {"last", "2"}}));
}

TEST_F(Engines, ASnapshotMissesLaterCommits) {
  edit(1, [](Transaction& open) { open.put(kMeta, {"k", "old"}); });
  const std::unique_ptr<Session> snapshot = engine->read(1, ReadMode::kSnapshot);
  snapshot->read(Lookup{&kMeta, {{"other"}}});
  edit(1, [](Transaction& open) { open.put(kMeta, {"k", "new"}); });
  EXPECT_EQ(snapshot->read(Lookup{&kMeta, {{"k"}}}), (Rows{{"k", "old"}}));
  EXPECT_EQ(rows_of(1, kMeta), (Rows{{"k", "new"}}));
}

TEST_F(Engines, ConcurrentProcessesWriteAShardOneAtATime) {
  const auto add_fifty = [this] {
    const std::unique_ptr<Engine> own = open_engine(opening());
    for (int i = 0; i < 50; ++i) {
      Shards{*own}.write(2, [](Transaction& open) {
        const Rows seen = open.read(Scan{&kMeta, {}, 1000});
        open.put(kMeta, {std::to_string(seen.size()), ""});
        open.commit();
      });
    }
  };
  std::future<void> other = std::async(std::launch::async, add_fifty);
  add_fifty();
  other.get();
  EXPECT_EQ(rows_of(2, kMeta).size(), 100U);
}

}  // namespace
}  // namespace orderbase::sharded
