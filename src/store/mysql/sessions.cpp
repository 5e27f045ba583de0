#include "store/mysql/sessions.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/time.h"

namespace orderbase::mysql {
namespace {

using sharded::number_in;
using sharded::Query;

bool asks_nothing(const Query& query) {
  const auto* lookup = std::get_if<sharded::Lookup>(&query);
  return lookup != nullptr && lookup->keys.empty();
}

Database& home_of(ShardMap& map, Shard shard) {
  if (!map.is_lost(shard)) return map.at(map.home_of(shard));
  throw Failure(fmt::format(
      "shard {} has left its database for one that does not answer, or is stuck in a move", shard));
}

template <typename Interface>
class BasicSession : public Interface {
 public:
  BasicSession(ShardMap& map, Shard shard)
      : map_(&map),
        database_(&home_of(map, shard)),
        connection_(database_->borrow()),
        script_(*connection_, Schemas::name_of(database_->name(), shard)) {}

  ~BasicSession() override {
    if (end_transaction_.empty() || !connection_->is_usable()) return;
    // A connection that fails here is closed, which ends the transaction too.
    static_cast<void>(sharded::guarded<void>([this] { connection_->run(end_transaction_); }));
  }

  std::vector<Rows> read_all(std::span<const Query> queries) final {
    std::vector<Rows> results(queries.size());
    if (std::ranges::all_of(queries, asks_nothing)) return results;
    exchange([&] {
      prepare();
      for (std::size_t i = 0; i < queries.size(); ++i) script_.select(queries[i], results[i]);
      conclude();
    });
    return results;
  }

 protected:
  // These two add the statements that go before and after the queries.
  virtual void prepare() = 0;
  virtual void conclude() {}

  void await_commits() {
    if (connection_->shows_commits_early())
      script_.add("DO " + CommitLock(script_.schema()).await());
  }

  template <typename Compose>
  void exchange(const Compose& compose) {
    with_failure_tracking(*map_, *database_, [&] {
      try {
        compose();
        script_.run();
      } catch (const StatementFailure&) {
        // End the transaction first, or its locks would block the RENAME that the map's refresh is
        // about to wait for.
        if (!end_transaction_.empty() && connection_->is_usable())
          connection_->run(std::exchange(end_transaction_, {}));
        throw;
      }
    });
  }

  ShardMap* map_;
  Database* database_;
  Database::PooledConnection connection_;
  Script script_;
  std::string end_transaction_;  // the statements that end the open transaction, if any
};

class ReadSession final : public BasicSession<sharded::Session> {
 public:
  ReadSession(ShardMap& map, Shard shard, sharded::ReadMode mode)
      : BasicSession(map, shard), mode_(mode) {}

  Timestamp now() override {
    static constexpr Column kNow{"now", ColumnType::kTime};
    Rows rows;
    exchange([&] { script_.add_query("SELECT UTC_TIMESTAMP(3)", {&kNow, 1}, rows); });
    return static_cast<Timestamp>(number_in(rows.at(0).at(0)));
  }

 private:
  void prepare() override {
    if (mode_ == sharded::ReadMode::kLatest || !end_transaction_.empty()) return;
    script_.add("START TRANSACTION READ ONLY");
    end_transaction_ = "COMMIT";
  }

  void conclude() override {
    if (mode_ == sharded::ReadMode::kLatest || !std::exchange(has_snapshot_, true)) await_commits();
  }

  sharded::ReadMode mode_;
  bool has_snapshot_ = false;
};

class WriteTransaction final : public BasicSession<sharded::Transaction> {
 public:
  using BasicSession::BasicSession;

  sharded::Head& head() override {
    if (head_) return *head_;
    if (locked_.empty()) exchange([this] { lock(); });
    if (locked_.empty()) throw MalformedBytes(script_.schema() + " has lost the row of its head");
    return head_.emplace(head_in(locked_.front()));
  }

  Timestamp now() override {
    head();
    return static_cast<Timestamp>(cell(HeadCell::kNow));
  }

  void insert(const Table& table, Row row) override {
    writes_to(table, row).inserts.push_back(std::move(row));
  }
  void put(const Table& table, Row row) override {
    writes_to(table, row).puts.push_back(std::move(row));
  }
  void erase(const Table& table, Key key) override {
    writes_to(table, key).erasures.push_back(std::move(key));
  }

  void commit() override {
    const sharded::Head& last = head();
    bool may_have_committed = false;
    try {
      exchange([&] {
        prepare();
        add_bookkeeping(last);
        script_.add(commit_statements());
        may_have_committed = true;
      });
    } catch (const StatementFailure& failure) {
      const FailureCause cause = failure.cause();
      if (!may_have_committed || cause == FailureCause::kContended ||
          cause == FailureCause::kNoSuchTable || cause == FailureCause::kReadOnly ||
          cause == FailureCause::kRefused)
        throw;
      throw Failure({ErrorCode::kOutcomeUnknown,
                     std::string(failure.what()) + "; the write may have been stored"});
    }
    end_transaction_.clear();
  }

 private:
  struct Writes {
    std::vector<Key> erasures;
    Rows inserts;
    Rows puts;
  };

  std::uint64_t cell(std::size_t index) const { return number_in(locked_.front()[index]); }

  // The server drops a connection that is idle for long, so a process that stalls loses the lock.
  // The snapshot is taken at the first plain read, which comes after the lock.
  void lock() {
    if (!end_transaction_.empty()) return;
    script_.add("SET wait_timeout=5;START TRANSACTION");
    script_.add_query(head_query(script_.schema()) + " FOR UPDATE", head_query_columns(), locked_);
    await_commits();
    end_transaction_ = fmt::format("ROLLBACK;SET wait_timeout={}", Connection::kIdleSeconds);
  }

  // These statements go in one round trip, so a process that stalls cannot keep the commit lock.
  std::string commit_statements() {
    std::string commit = fmt::format("COMMIT;SET wait_timeout={}", Connection::kIdleSeconds);
    if (!connection_->shows_commits_early()) return commit;
    const CommitLock commit_lock(script_.schema());
    end_transaction_ += ";DO " + commit_lock.release();
    return fmt::format("DO {};{};DO {}", commit_lock.take(), commit, commit_lock.release());
  }

  void prepare() override {
    lock();
    std::vector<std::pair<const Table*, Writes>> all(std::move_iterator(writes_.begin()),
                                                     std::move_iterator(writes_.end()));
    writes_.clear();
    // Tables with many rows go first, since each takes a round trip of its own. The small writes
    // then share the round trip that follows.
    std::ranges::sort(all, std::greater<>(), [](const auto& one) {
      return one.second.inserts.size() + one.second.puts.size();
    });
    for (auto& [table, writes] : all) {
      script_.erase(*table, writes.erasures);
      script_.insert(*table, std::move(writes.inserts));
      script_.replace(*table, std::move(writes.puts));
    }
  }

  Writes& writes_to(const Table& table, const Row& row) {
    constexpr std::size_t kBytesPerPart = std::size_t{128} << 10;
    if (static_cast<std::uint64_t>(now()) < cell(HeadCell::kMovingUntil)) {
      if (touched_.empty() || touched_.back().size() > kBytesPerPart) touched_.emplace_back();
      ByteWriter out(touched_.back());
      out.sized(table.name);
      sharded::encode_key(out, table.key_of(row));
    }
    return writes_[&table];
  }

  void add_bookkeeping(const sharded::Head& last) {
    const std::uint64_t commits = cell(HeadCell::kCommits) + 1;
    Rows touched;
    for (std::string& keys : touched_)
      touched.push_back({commits, touched.size(), std::move(keys)});
    script_.insert(kTouched, std::move(touched));
    script_.add(fmt::format(
        "UPDATE {} SET position={},at={},sequence={},commits={},policy_revision={},next_due={} "
        "WHERE id=1",
        qualified(script_.schema(), kHead.name), last.last_change.position,
        time_literal(last.last_change.at), last.sequence, commits, last.policy_revision,
        last.next_due));
  }

  Rows locked_;  // the head's row
  std::optional<sharded::Head> head_;
  std::map<const Table*, Writes> writes_;
  std::vector<std::string> touched_;
};

}  // namespace

std::unique_ptr<sharded::Session> begin_reading(ShardMap& map, Shard shard,
                                                sharded::ReadMode mode) {
  return std::make_unique<ReadSession>(map, shard, mode);
}

std::unique_ptr<sharded::Transaction> begin_writing(ShardMap& map, Shard shard) {
  return std::make_unique<WriteTransaction>(map, shard);
}

}  // namespace orderbase::mysql
