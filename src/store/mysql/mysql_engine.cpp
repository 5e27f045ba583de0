#include <fmt/format.h>

#include "store/mysql/open.h"
#include "store/mysql/sessions.h"
#include "store/mysql/shard_map.h"

namespace orderbase::mysql {
namespace {

using sharded::guarded;

class MysqlEngine final : public sharded::Engine {
 public:
  explicit MysqlEngine(const Options& options) : map_(options) {}

  std::uint64_t store_id() const override { return map_.store().store_id; }
  std::size_t shards() const override { return map_.store().shards; }
  std::size_t databases() const override { return map_.size(); }
  std::size_t database_of(Shard shard) const override { return map_.home_of(shard); }

  std::unique_ptr<sharded::Session> read(Shard shard, sharded::ReadMode mode) override {
    return begin_reading(map_, shard, mode);
  }

  std::unique_ptr<sharded::Transaction> write(Shard shard) override {
    return begin_writing(map_, shard);
  }

  std::vector<sharded::ShardHead> heads(std::size_t number) override {
    Database& database = map_.at(number);
    std::vector<std::string> selects;
    std::vector<std::string> waits;
    for (const Shard shard : sharded::shards_in(*this, number)) {
      if (map_.is_lost(shard)) {
        map_.refresh(sharded::SteadyClock::now() - std::chrono::milliseconds(500));
        continue;
      }
      const std::string schema = Schemas::name_of(database.name(), shard);
      // The shard's number takes the place of the head's id. Format 1 lacks the last two columns.
      selects.push_back(
          fmt::format("SELECT {}, position, at, sequence, commits, move_id, moving_until, {} FROM "
                      "{} WHERE id = 1",
                      shard, map_.is_upgraded() ? "policy_revision, next_due" : "0, 0",
                      qualified(schema, kHead.name)));
      waits.push_back(CommitLock(schema).await());
    }
    if (selects.empty()) return {};
    const Database::PooledConnection connection = borrow_or_refresh_map(database);
    Rows rows;
    Script script(*connection, database.name());
    script.add_query(fmt::to_string(fmt::join(selects, " UNION ALL ")), kHead.columns, rows);
    if (connection->shows_commits_early()) script.add(fmt::format("DO {}", fmt::join(waits, ",")));
    with_failure_tracking(map_, database, [&script] { script.run(); });
    std::vector<sharded::ShardHead> found;
    for (const Row& row : rows) {
      const Shard shard = sharded::number_in(row[HeadCell::kId]);
      map_.note_commits(shard, sharded::number_in(row[HeadCell::kCommits]));
      found.push_back({shard, head_in(row)});
    }
    return found;
  }

  Result<> check_format() const override {
    if (map_.is_upgraded()) return {};
    return Error{ErrorCode::kUnsupported,
                 "the store is in format 1, and this command needs it upgraded. Stop its older "
                 "servers, and start `orderbase serve` of this version once"};
  }

  Result<std::vector<DatabaseState>> list_databases() override {
    map_.discover_members(std::chrono::minutes(5));
    std::vector<std::string> addresses(databases());
    for (std::size_t number = 0; number < addresses.size(); ++number)
      addresses[number] = map_.at(number).location().endpoint.address();
    return sharded::states_of(*this, addresses);
  }

  Result<std::string> add_database(std::string_view url) override {
    const Location location = TRY(Location::parse(url, "URL"));
    return guarded<std::string>([&] { return map_.add(location).location().endpoint.address(); });
  }

  Result<> move_shard(std::size_t shard, std::string_view address, std::stop_token stop) override {
    if (shard >= shards()) return no_such_shard(shards());
    Database* target = map_.find(address);
    if (target == nullptr) {
      return invalid_parameter("--to",
                               "must be a URL, or an address that `orderbase shards list` shows");
    }
    if (!map_.has_shared_login(*target)) {
      return Error{
          ErrorCode::kUnavailable,
          fmt::format(
              "{} has another user, password or option than the other databases, so restart "
              "every server with it as a --store before moving a shard there",
              address)};
    }
    return guarded<void>([&] { mysql::move_shard(map_, shard, *target, stop); });
  }

 private:
  // If the database is down, its shards may have been moved away before it was shut down.
  Database::PooledConnection borrow_or_refresh_map(Database& database) try {
    return database.borrow();
  } catch (const Failure&) {
    map_.refresh(sharded::SteadyClock::now() - std::chrono::seconds(5));
    throw;
  }

  ShardMap map_;
};

}  // namespace

Result<std::unique_ptr<sharded::Engine>> open_engine(const Options& options) {
  return guarded<std::unique_ptr<sharded::Engine>>(
      [&]() -> std::unique_ptr<sharded::Engine> { return std::make_unique<MysqlEngine>(options); });
}

}  // namespace orderbase::mysql
