// The contract of SharedLog, on a MemoryLog or on the databases of log_servers.py.

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <latch>

#include <gmock/gmock.h>

#include "replication/log_fixture.h"

namespace orderbase::replication {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class SharedLogTest : public LogFixture {
 protected:
  // Calls `work` on several threads at once, each with its own log.
  template <typename T>
  std::vector<T> race(std::size_t count, const std::function<T(std::size_t, SharedLog&)>& work) {
    while (rivals_.size() < count) must(rivals_.emplace_back(open())->identity());
    std::latch start(static_cast<std::ptrdiff_t>(count));
    std::vector<std::future<T>> running;
    running.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      running.push_back(std::async(std::launch::async, [&, i] {
        start.arrive_and_wait();
        return work(i, *rivals_[i]);
      }));
    }
    std::vector<T> results;
    results.reserve(count);
    for (std::future<T>& one : running) results.push_back(one.get());
    return results;
  }

 private:
  std::vector<std::shared_ptr<SharedLog>> rivals_;
};

std::vector<LogKind> contract_kinds() {
  const std::vector<LogKind> databases = log_databases();
  return databases.empty() ? std::vector<LogKind>{{.name = "memory"}} : databases;
}

INSTANTIATE_TEST_SUITE_P(Logs, SharedLogTest, testing::ValuesIn(contract_kinds()), name_of_kind);

TEST_P(SharedLogTest, OnlyCreateCreatesIt) {
  const Entry entry = test_entry(origin_, 10);
  EXPECT_THAT(
      (Lines{code_of(log_->append(entry)), code_of(log_->read(1, 100)), code_of(log_->read_head(1)),
             code_of(log_->rewrite(entry, 1)), code_of(log_->announce({.id = 1})),
             code_of(log_->inspect()), code_of(log_->forget(1, 1)), code_of(log_->trim(2)),
             code_of(log_->delete_trimmed())}),
      Each("unavailable"));
  EXPECT_EQ(must(log_->identity()), std::nullopt);

  EXPECT_EQ(must(log_->create(identity_)), identity_);
  EXPECT_EQ(must(open()->create({.id = 7, .secret = "other"})), identity_);
  EXPECT_EQ(must(open()->identity()), identity_);
  const LogState state = must(log_->inspect());
  EXPECT_EQ(state.id, identity_.id);
  EXPECT_EQ(state.first, 1U);
  EXPECT_EQ(state.last, origin_);
  EXPECT_THAT(state.members, IsEmpty());
  EXPECT_TRUE(holds({}));
}

TEST_P(SharedLogTest, ConcurrentCreatesAgree) {
  const auto found = race<LogIdentity>(4, [](std::size_t i, SharedLog& log) {
    LogIdentity identity = must(log.create({.id = i + 1, .secret = std::to_string(i + 1)}));
    must(log.announce({.id = i + 1}));
    return identity;
  });
  EXPECT_THAT(found, Each(LogIdentity{.id = found[0].id, .secret = std::to_string(found[0].id)}));
}

TEST_P(SharedLogTest, KeepsEntriesOfEverySize) {
  const std::vector<Entry> entries =
      fill({0, 1, 4000, 70'000, 522'240, 522'241, 1'000'000, 4 << 20, (4 << 20) + 1, 3});
  EXPECT_TRUE(holds(entries));
  for (const Entry& entry : entries)
    EXPECT_EQ(must(log_->read_head(entry.head.position)), entry.head);
  EXPECT_EQ(must(log_->inspect()).last, entries.back().head);
  for (const std::uint64_t free : {std::uint64_t{0}, entries.size() + 1, UINT64_MAX}) {
    EXPECT_EQ(must(log_->read_head(free)), std::nullopt);
    EXPECT_TRUE(must(log_->read(free, 100)).empty());
  }
}

TEST_P(SharedLogTest, ReadsAboutAsMuchAsAsked) {
  fill(std::vector<std::size_t>(100, 1000));
  EXPECT_EQ(must(log_->read(1, 0)).size(), 1U);
  EXPECT_EQ(must(log_->read(3, 5500)).size(), 5U);
  EXPECT_EQ(must(log_->read(3, 90'000)).size(), 90U);
  EXPECT_EQ(must(log_->read(3, SIZE_MAX)).size(), 98U);
}

TEST_P(SharedLogTest, AppendsOnlyAfterItsPredecessor) {
  fill({});
  for (const std::size_t bytes : {10, 4'500'000})
    EXPECT_FALSE(must(log_->append(test_entry(EntryHead::origin_of(7), bytes))));
  const std::vector<Entry> entries = fill({10, 10});
  const Entry other = test_entry(entries[0].head, 10, 1);
  const Entry unsent = test_entry(entries[1].head, 10);
  for (const std::size_t bytes : {10, 4'500'000}) {
    EXPECT_FALSE(must(log_->append(test_entry(origin_, bytes, 1))));
    EXPECT_FALSE(must(log_->append(test_entry(entries[0].head, bytes, 1))));
    EXPECT_FALSE(must(log_->append(test_entry(other.head, bytes))));
    EXPECT_FALSE(must(log_->append(test_entry(unsent.head, bytes))));
  }
  EXPECT_TRUE(holds(entries));
  EXPECT_EQ(must(log_->inspect()).last, entries[1].head);
}

TEST_P(SharedLogTest, ARepeatedAppendUndoesNoRewrite) {
  const std::vector<Entry> appended = fill({10, 4'500'000, 10});
  std::vector<Entry> rewritten;
  for (const Entry& entry : appended) {
    EXPECT_TRUE(must(log_->append(entry)));
    EXPECT_TRUE(must(
        log_->rewrite(rewritten.emplace_back(with_other_changes(entry, 5)), entry.checksum())));
    EXPECT_TRUE(must(log_->append(entry)));
  }
  EXPECT_TRUE(holds(rewritten));
}

TEST_P(SharedLogTest, OneOfConcurrentAppendsWins) {
  std::vector<Entry> entries = fill({});
  for (std::size_t round = 0; round < 30; ++round) {
    const EntryHead last = entries.empty() ? origin_ : entries.back().head;
    // Two send the same entry, as when both mend the log.
    const auto entry_of = [&](std::size_t i) {
      return test_entry(last, round % 15 == 7 ? 4'500'000 : 3000, i % 3);
    };
    const auto won =
        race<bool>(4, [&](std::size_t i, SharedLog& log) { return must(log.append(entry_of(i))); });
    ASSERT_EQ(won[0], won[3]);
    ASSERT_EQ(std::count(won.begin(), won.begin() + 3, true), 1);
    entries.push_back(entry_of(std::find(won.begin(), won.end(), true) - won.begin()));
  }
  EXPECT_TRUE(holds(entries));
}

TEST_P(SharedLogTest, RewritesOnlyWhatWasRead) {
  std::vector<Entry> entries = fill({10, 10, 10});
  EXPECT_FALSE(must(log_->rewrite(test_entry(entries[2].head, 10), entries[2].checksum())));
  for (const std::size_t bytes : {20, 0, 4'500'000, 4'400'000, 30, 0}) {
    const Entry after = with_other_changes(entries[1], bytes, bytes);
    EXPECT_FALSE(must(log_->rewrite(after, entries[1].checksum() + 1)));
    EXPECT_TRUE(must(log_->rewrite(after, entries[1].checksum())));
    EXPECT_FALSE(must(log_->rewrite(entries[1], entries[1].checksum())));
    entries[1] = after;
    EXPECT_TRUE(holds(entries)) << bytes;
  }
}

TEST_P(SharedLogTest, OneOfConcurrentRewritesWins) {
  for (Entry& entry : fill({3000, 4'500'000})) {
    const auto version = [&](std::size_t i) {
      return with_other_changes(entry, entry.changes.size(), i % 2);
    };
    const auto won = race<bool>(3, [&](std::size_t i, SharedLog& log) {
      return must(log.rewrite(version(i), entry.checksum()));
    });
    ASSERT_EQ(std::count(won.begin(), won.end(), true), 1);
    EXPECT_EQ(must(log_->read(entry.head.position, 1)).at(0).checksum(),
              version(std::find(won.begin(), won.end(), true) - won.begin()).checksum());
  }
}

TEST_P(SharedLogTest, AConcurrentReaderSeesALargeEntryWholeOrNotAtAll) {
  fill({});
  const Entry appended = test_entry(origin_, kLargeEntryBytes);
  const Entry rewritten = with_other_changes(appended, kLargeEntryBytes - 1);
  std::atomic<bool> has_written = false;
  const auto are_right = race<bool>(2, [&](std::size_t i, SharedLog& log) {
    if (i == 0) {
      const bool is_done = log.append(appended).value_or(false) &&
                           log.rewrite(rewritten, appended.checksum()).value_or(false);
      has_written = true;
      return is_done;
    }
    while (!has_written) {
      for (const Entry& entry : must(log.read(1, 1))) {
        if (entry.changes != appended.changes && entry.changes != rewritten.changes) return false;
      }
    }
    return true;
  });
  EXPECT_THAT(are_right, ElementsAre(true, true));
  EXPECT_TRUE(holds({rewritten}));
}

TEST_P(SharedLogTest, KeepsEachMembersHighestBeat) {
  fill({});
  Member full{UINT64_MAX, 2,   "http://h/'\\?é$", UINT64_MAX - 1, UINT64_MAX - 2, UINT64_MAX - 3,
              true,       true};
  const Member bare{.id = 1, .beat = 1};
  EXPECT_THAT(must(log_->announce(full)).members, ElementsAre(full));
  EXPECT_THAT(must(open()->announce(bare)).members, UnorderedElementsAre(full, bare));
  for (const std::uint64_t beat : {std::uint64_t{3}, std::uint64_t{1} << 63, UINT64_MAX}) {
    full.beat = beat;
    EXPECT_THAT(must(log_->announce(full)).members, UnorderedElementsAre(full, bare));
    must(log_->forget(full.id, beat - 1));
    EXPECT_THAT(must(log_->announce({.id = full.id, .beat = beat - 1})).members,
                UnorderedElementsAre(full, bare));
  }
  must(log_->forget(full.id, full.beat));
  must(log_->forget(99, 1));
  EXPECT_THAT(must(log_->inspect()).members, ElementsAre(bare));
}

// Of a claim and a fence, the later writer must see the earlier one, or two leases could overlap.
TEST_P(SharedLogTest, ConcurrentAnnouncementsAndAppendsSeeEachOther) {
  fill({});
  EntryHead last = origin_;
  for (std::uint64_t beat = 1; beat <= 40; ++beat) {
    const Entry fence = test_entry(last, 10);
    const auto seen = race<LogState>(2, [&](std::size_t i, SharedLog& log) {
      if (i == 0) return must(log.announce({.id = 1, .beat = beat}));
      EXPECT_TRUE(must(log.append(fence)));
      return must(log.announce({.id = 2, .beat = beat, .position = fence.head.position}));
    });
    const bool saw_claim = std::ranges::count(seen[1].members, Member{.id = 1, .beat = beat}) == 1;
    EXPECT_TRUE(seen[0].last == fence.head || saw_claim);
    EXPECT_EQ(seen[1].last, fence.head);
    for (const Member& member : seen[0].members) EXPECT_LE(member.position, seen[0].last.position);
    last = fence.head;
  }
}

TEST_P(SharedLogTest, TrimsOnlyForwardsAndOnlyToAnEntry) {
  const std::vector<Entry> entries = fill({10, 10, 10, 10, 10});
  EXPECT_FALSE(must(log_->delete_trimmed()));
  must(log_->trim(4));
  must(log_->trim(2));
  static_cast<void>(log_->trim(6));
  EXPECT_EQ(must(log_->inspect()).first, 4U);
  EXPECT_TRUE(must(log_->read(3, 1000)).empty());
  EXPECT_EQ(must(log_->read_head(3)), std::nullopt);
  delete_all_trimmed();
  EXPECT_TRUE(must(log_->read(1, 1000)).empty());
  EXPECT_TRUE(holds({entries[3], entries[4]}));
  EXPECT_TRUE(must(log_->append(entries[3])));
}

TEST_P(SharedLogTest, ALeaderThatSleptCannotAppendAtADeletedPosition) {
  const std::vector<Entry> entries = fill({10, 10, 10, 10});
  must(log_->trim(4));
  for (const bool is_deleted : {false, true}) {
    if (is_deleted) delete_all_trimmed();
    for (const EntryHead& last : {origin_, entries[0].head, entries[1].head, entries[2].head})
      EXPECT_FALSE(must(log_->append(test_entry(last, 10, 1)))) << last.position;
  }
  EXPECT_TRUE(holds({entries[3]}));
}

TEST_P(SharedLogTest, ConcurrentTrimsAndReadsFailNoAppend) {
  constexpr std::uint64_t kEntries = 150;
  EntryHead last = fill({10}).back().head;
  std::atomic<bool> has_ended = false;
  const auto are_right = race<bool>(3, [&](std::size_t i, SharedLog& log) {
    while (i == 0 && last.position < kEntries) {
      const Entry next = test_entry(last, 2000);
      if (!log.append(next).value_or(false)) break;
      last = next.head;
    }
    if (i == 0) has_ended = true;
    while (!has_ended) {
      const LogState state = must(log.inspect());
      if (state.first > state.last.position) return false;
      if (i == 1) {
        must(log.trim(state.last.position));
        must(log.delete_trimmed());
      }
      std::uint64_t position = state.first;
      for (const Entry& entry : must(log.read(position, 10'000))) {
        if (entry.head.position != position++) return false;
      }
    }
    return true;
  });
  EXPECT_THAT(are_right, Each(true));
  EXPECT_EQ(must(log_->inspect()).last.position, kEntries);
}

}  // namespace
}  // namespace orderbase::replication
