// Stores and counters that follow each other through a log in memory.

#include <algorithm>
#include <array>
#include <atomic>
#include <iterator>
#include <set>
#include <thread>

#include <gtest/gtest.h>

#include "cluster/runner.h"
#include "counters/counters.h"
#include "counters/embedded/keys.h"
#include "counters/embedded/open.h"
#include "kv/local_writer.h"
#include "replication/memory_log.h"
#include "store/embedded/fragile_disk.h"
#include "store/embedded/keys.h"
#include "store/embedded/replica/local_copy.h"
#include "store/harness/driver.h"

namespace orderbase::embedded {
namespace {

using replication::MemoryLog;

constexpr std::uint64_t kLogId = 77;
constexpr std::uint64_t kSeed = 5;

class ReplicaServer {
 public:
  explicit ReplicaServer(MemoryLog& log, rocksdb::Env* env = nullptr) : log_(log), env_(env) {}
  ~ReplicaServer() { stop(); }

  void start() {
    db = must(open_database(options()));
    if (must(holds_no_store(*db))) must(start_copy(options(), db, kLogId, kSeed));
    copy_ = must(open_copy(options(), db));
    // No lease runs out, however slow the machine is. The tests end them by other means.
    const replication::Timing timing{.lease = std::chrono::hours(1),
                                     .heartbeat = std::chrono::milliseconds(5),
                                     .forget = std::chrono::hours(2)};
    runner_.emplace(*db, log_, *copy_,
                    replication::ReplicaOptions{.log_id = kLogId, .timing = timing}, [] {});
    must(orders.open());
    counting.emplace(must(counters::embedded::open_engine(db, {})),
                     counters::Options{.cleaning_interval = std::nullopt});
  }

  void stop() {
    if (runner_) runner_->stop();
    counting.reset();
    orders.close();
    runner_.reset();
    copy_.reset();
    db.reset();
  }

  Options options() {
    Options options = tiny_options(orders.opening());
    options.shared_log = &log_;
    options.env = env_;
    return options;
  }

  replication::Replica& replica() { return runner_.value().replica(); }

  // The others take a leader without a row for one that has left.
  void take_lead_from(ReplicaServer& leader) {
    replica().allow_leading();
    ASSERT_TRUE(eventually([&] {
      if (!replica().is_leader()) must(log_.forget(leader.replica().status().id, UINT64_MAX));
      return replica().holds_lease() && !leader.replica().is_leader();
    }));
  }

  void catch_up() {
    ASSERT_TRUE(eventually([this] { return copy_->last() == must(log_.inspect()).last; }));
  }

  std::array<kv::Family, 4> primary_families() const {
    return {db->family(kv::Usage::kSmall, kStateFamily),
            db->family(kv::Usage::kSequential, kLogFamily),
            db->family(kv::Usage::kRandom, kReceiptFamily),
            db->family(kv::Usage::kSmall, counters::embedded::kJournalFamily)};
  }

  bool has_key(std::string_view prefix) const {
    return db->scan(primary_families()[0], kv::Range::with_prefix(prefix)).valid();
  }

  std::shared_ptr<kv::Database> db;
  Driver orders{
      {"replica", [this](const Opening& /*opening*/) { return open_store(options(), db); }}};
  std::optional<counters::Counters> counting;

 private:
  MemoryLog& log_;
  rocksdb::Env* env_;
  std::unique_ptr<replication::Copy> copy_;
  std::optional<cluster::Runner> runner_;
};

class ConcurrentReplicas : public testing::Test {
 protected:
  void SetUp() override {
    must(log.create({kLogId, "secret", kSeed}));
    first.start();
    second.start();
    first.replica().allow_leading();
    ASSERT_TRUE(eventually([this] { return first.replica().holds_lease(); }));
  }

  // Returns a feed cursor from before the writes.
  std::string make_every_kind_of_write() {
    Store& store = first.orders.store();
    std::string cursor = must(store.changes(ChangeFeed::kFromNow, 1)).next_cursor;
    const OrderId erased = first.orders.put(create({.detail = R"({"secret":1})"})).id;
    const Command paid = create({.status = "paid", .items = one_item("mug", "2")});
    first.orders.put_all(std::vector<Command>(50, paid));
    first.orders.put(EraseOrder{erased});
    first.orders.put(create({.ref = "once"}));
    must(store.change_meta(std::array{MetaChange{"t/1", "value"}}));
    must(store.change_policy(Rule{.name = "cents", .prefix = "", .decimals = 2}));
    must(store.write_and_wait(batch_with_ref("basket", {create()})));
    must(first.counting->write_and_wait(counters::AddIncrements{{{"views"}}, "ref"}));
    must(first.counting->write_and_wait(
        counters::ChangeMembers{"top", {counters::MemberChange{"ann"}}}));
    must(first.counting->clean());
    second.catch_up();
    return cursor;
  }

  // The keys of the primary families that only one folder has, or whose values differ.
  std::set<std::string> differing_keys() const {
    using Rows = std::set<std::pair<std::string, std::string>>;
    const auto rows_of = [](const ReplicaServer& server, std::size_t index) {
      const kv::Family family = server.primary_families().at(index);
      Rows rows;
      for (kv::Cursor at = server.db->scan(family, {}); at.valid(); at.next()) {
        // A cursor also finds keys in a deleted range, and get() does not.
        if (server.db->get(family, at.key())) rows.emplace(at.key(), at.value());
      }
      return rows;
    };
    Rows differing;
    for (std::size_t family = 0; family < 4; ++family) {
      std::ranges::set_symmetric_difference(rows_of(first, family), rows_of(second, family),
                                            std::inserter(differing, differing.end()));
    }
    std::set<std::string> keys;
    for (const auto& row : differing) keys.insert(row.first);
    return keys;
  }

  std::size_t entries_with(std::string_view text) const {
    return std::ranges::count_if(log.contents().entries, [text](const auto& entry) {
      return entry.second.changes.find(text) != std::string::npos;
    });
  }

  bool have_finished_erasing() const {
    return std::ranges::none_of(std::array{&first, &second}, [](const ReplicaServer* server) {
      return server->has_key(kErasingPrefix) || server->has_key(kErasedPrefix);
    });
  }

  MemoryLog log;
  ReplicaServer first{log};
  ReplicaServer second{log};
};

TEST_F(ConcurrentReplicas, AFollowerHasEveryWriteAndNoneOfTheHousekeeping) {
  const std::string cursor = make_every_kind_of_write();
  must(first.orders.store().rebuild(std::nullopt, {}));
  must(first.orders.store().verify({}));
  must(second.counting->clean());
  EXPECT_TRUE(eventually([this] { return have_finished_erasing(); }));
  EXPECT_EQ(differing_keys(), (std::set<std::string>{"generation", "verified"}));

  Driver& copy = second.orders;
  EXPECT_EQ(copy.changes_since(cursor).size(), 54U);
  EXPECT_EQ(describe(copy.changes_since(cursor)), describe(first.orders.changes_since(cursor)));
  EXPECT_EQ(copy.balances("shop"), Lines{"GBP 500.00"});
  EXPECT_EQ(copy.differences(), Lines{});
  EXPECT_EQ(must(copy.store().policy())->has_decimals(), true);
  const MetaPage meta = must(copy.store().read_meta({.prefix = "t/"}));
  EXPECT_EQ(meta.entries.at(0).version,
            must(first.orders.store().read_meta({.prefix = "t/"})).entries.at(0).version);
  EXPECT_EQ(must(second.counting->total("views", "")), 1);
  EXPECT_EQ(must(second.counting->page({"top"})).total, 1U);
}

TEST_F(ConcurrentReplicas, AFollowerTakesNoWrite) {
  EXPECT_EQ(second.orders.effect_of(create()), "unavailable");
  EXPECT_EQ(code_of(second.orders.store().change_meta(std::array{MetaChange{"t/1", "value"}})),
            "unavailable");
  EXPECT_EQ(code_of(second.counting->write_and_wait(counters::AddIncrements{{{"views"}}})),
            "unavailable");
  EXPECT_EQ(code_of(second.orders.store().check_ready()), "ok");
}

TEST_F(ConcurrentReplicas, ANewLeaderDecidesAsTheLastOneWould) {
  const std::string cursor = make_every_kind_of_write();
  second.take_lead_from(first);

  Driver& leader = second.orders;
  EXPECT_EQ(leader.effect_of(create({.ref = "once"})), "unchanged");
  EXPECT_EQ(leader.effect_of(create({.amount = "0.001"})), "too_many_decimals");
  EXPECT_EQ(describe(must(leader.store().write_and_wait(batch_with_ref("basket", {create()})))),
            Lines{"unchanged"});
  EXPECT_EQ(must(second.counting->write_and_wait(counters::AddIncrements{{{"views"}}, "ref"})),
            counters::Outcome::kRepeated);
  leader.put(create({.seller = "new seller"}));
  first.catch_up();
  EXPECT_EQ(first.orders.changes_since(cursor).size(), 55U);
  EXPECT_EQ(first.orders.differences(), Lines{});
}

TEST_F(ConcurrentReplicas, ALeaderThatReturnsForgetsTheBalancesThatItHadCached) {
  const Command spend = create({.status = "paid", .require_funds = true});
  first.orders.put(create({.buyer = "bank", .seller = "ann", .amount = "20", .status = "paid"}));
  first.orders.put(spend);
  second.take_lead_from(first);
  second.orders.put(spend);
  first.take_lead_from(second);
  EXPECT_EQ(first.orders.effect_of(spend), "insufficient_funds");
}

TEST_F(ConcurrentReplicas, NamesFromARefusedBatchDoNotReplaceTheNextLeaders) {
  Batch refused{{create({.seller = "never stored"}), PatchOrder{.id = 1}}, /*atomic=*/true};
  EXPECT_EQ(code_of(first.orders.store().write_and_wait(std::move(refused))), "not_found");
  second.take_lead_from(first);
  const OrderId id = second.orders.put(create({.seller = "stored"})).id;
  first.catch_up();
  EXPECT_EQ(first.orders.get(id).seller, "stored");
  EXPECT_EQ(first.orders.store().stats().recoveries, 0U);
}

TEST_F(ConcurrentReplicas, NoAcknowledgedWriteIsLostWhileTheLeadMoves) {
  std::atomic<int> acknowledged = 0;
  std::jthread client([&](const std::stop_token& stop) {
    for (int turn = 0; !stop.stop_requested(); ++turn) {
      const std::string name = std::to_string(acknowledged);
      Driver& server = turn % 2 == 0 ? first.orders : second.orders;
      if (server.send(create({.ref = name, .seller = name, .status = "paid"}))) ++acknowledged;
    }
  });
  for (int round = 0; round < 6; ++round) {
    const int before = acknowledged;
    ASSERT_TRUE(eventually([&] { return acknowledged > before + 20; }));
    round % 2 == 0 ? second.take_lead_from(first) : first.take_lead_from(second);
  }
  client = {};
  const std::string last = std::to_string(acknowledged);
  first.orders.put(create({.ref = last, .seller = last, .status = "paid"}));
  second.catch_up();
  for (Driver* copy : {&first.orders, &second.orders}) {
    EXPECT_EQ(copy->total({.buyer = "ann"}), acknowledged + 1U);
    EXPECT_EQ(copy->differences(), Lines{});
  }
}

TEST_F(ConcurrentReplicas, ErasedDetailsLeaveEveryEntryAndNoOthersDo) {
  std::vector<OrderId> erased;
  for (int i = 0; i < 40; ++i) {
    const Draft draft{.detail = i % 8 == 0 ? R"({"a":"private"})" : R"({"a":"public"})"};
    const OrderId id = first.orders.put(create(draft)).id;
    if (i % 8 == 0) erased.push_back(first.orders.put(PatchOrder{.id = id, .status = "paid"}).id);
    must(first.counting->write_and_wait(counters::AddIncrements{{{"views"}}}));
  }
  const std::size_t with_others = entries_with("public");
  ASSERT_GE(entries_with("private"), 10U);
  for (const OrderId id : erased) first.orders.put(EraseOrder{id});
  EXPECT_TRUE(eventually([this] { return entries_with("private") == 0; }));
  EXPECT_GE(entries_with("public"), with_others);

  ReplicaServer late(log);
  late.start();
  late.catch_up();
  EXPECT_EQ(describe(late.orders.changes_since("")), describe(first.orders.changes_since("")));
  EXPECT_EQ(late.orders.differences(), Lines{});
}

TEST_F(ConcurrentReplicas, ErasedDetailsLeaveAgainAfterTheLogHasGoneBack) {
  const OrderId id = first.orders.put(create({.detail = R"({"a":"private"})"})).id;
  const MemoryLog::Contents before = log.contents();
  first.orders.put(EraseOrder{id});
  second.catch_up();
  ASSERT_TRUE(eventually([this] { return have_finished_erasing(); }));
  ASSERT_EQ(entries_with("private"), 0U);
  log.roll_back(before);
  ASSERT_TRUE(eventually([&] { return log.contents().entries.size() > before.entries.size(); }));
  ReplicaServer third(log);  // those that saw the loss wait for a whole lease before they lead
  third.start();
  third.take_lead_from(first);
  EXPECT_TRUE(eventually([this] { return entries_with("private") == 0; }));
}

TEST_F(ConcurrentReplicas, AnErasureChangesNoEntryOfALogThatWentOnWithoutIt) {
  const auto second_has_details = [this] {
    kv::Cursor page = second.db->scan(second.primary_families()[1], {});
    while (page.valid() && page.value().find("private") == std::string::npos) page.next();
    return page.valid();
  };
  second.orders.close();  // so that its part of the erasure waits
  const OrderId id = first.orders.put(create({.detail = R"({"a":"private"})"})).id;
  first.orders.put_all(std::vector<Command>(100, create()));  // closes its page
  second.catch_up();
  first.orders.put(EraseOrder{id});
  second.catch_up();
  first.stop();
  ASSERT_TRUE(second_has_details());

  MemoryLog other_log;
  must(other_log.create({kLogId, "secret", kSeed}));
  ReplicaServer other(other_log);
  other.start();
  other.replica().allow_leading();
  ASSERT_TRUE(eventually([&] { return other.replica().holds_lease(); }));
  other.orders.put(create({.detail = R"({"a":"public"})"}));
  other.orders.put_all(std::vector<Command>(300, create()));
  log.roll_back(other_log.contents());
  const std::size_t before = entries_with("public");
  ASSERT_GT(before, 0U);

  must(second.orders.open());
  ASSERT_TRUE(eventually([&] { return !second_has_details(); }));
  EXPECT_EQ(entries_with("public"), before);
}

TEST_F(ConcurrentReplicas, AFollowerCatchesUpAfterAPowerCut) {
  FragileDisk disk;
  ReplicaServer fragile(log, disk.env());
  Prng prng(1);
  std::size_t unsynced_bytes = 0;
  for (int round = 1; round <= 6; ++round) {
    fragile.start();
    for (int i = 0; i < 10; ++i) {
      first.orders.put_all(std::vector<Command>(10, create({.status = "paid"})));
      fragile.catch_up();
    }
    EXPECT_EQ(fragile.orders.total({.seller = "shop"}), 100U * round);
    EXPECT_EQ(fragile.orders.differences(), Lines{});
    first.orders.put(create({.seller = "other"}));
    fragile.catch_up();
    disk.cut_power();
    fragile.stop();
    unsynced_bytes += disk.restore_power(prng);
  }
  EXPECT_GT(unsynced_bytes, 0U);
}

TEST_F(ConcurrentReplicas, ACopyWithoutItsLogOnlyReads) {
  const OrderId id = first.orders.put(create()).id;
  second.catch_up();
  second.stop();
  const std::unique_ptr<Store> alone = must(open_store(tiny_options(second.orders.opening())));
  EXPECT_EQ(must(alone->get(id)).buyer, "ann");
  EXPECT_TRUE(mentions(alone->write_and_wait({{create()}}), "--log"));
}

TEST_F(ConcurrentReplicas, PrimaryFamiliesCannotBeIngestedIntoOrDropped) {
  const kv::LocalWriter local = first.db->local();
  for (const kv::Family& family : first.primary_families())
    EXPECT_THROW(local.new_sorted_file(family), std::logic_error);
  EXPECT_THROW(local.drop_family(kv::Usage::kSequential, kLogFamily), std::logic_error);
}

}  // namespace
}  // namespace orderbase::embedded
