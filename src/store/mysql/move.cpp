#include "store/mysql/move.h"

#include <fmt/core.h>

#include "base/log.h"
#include "base/random.h"
#include "base/time.h"
#include "store/mysql/copier.h"
#include "store/sharded/tables.h"

namespace orderbase::mysql {
namespace {

using namespace std::chrono_literals;
using sharded::number_in;
using sharded::SteadyClock;

// Writers log their keys until then, so the log of a move that was abandoned stops growing.
constexpr std::uint64_t kLoggingTermMs = 120'000;
constexpr auto kShortEnough = 100ms;  // of a catch-up, for the switch to follow
constexpr int kMaxCatchUps = 100;

// The connection that holds a shard's lock in one database. If the process stalls it is dropped,
// so whoever gets the lock next knows that this one can do no more.
struct End {
  End(const Database& database, Shard shard)
      : connection(database.connect_patiently()), schemas(connection, database.name()) {
    connection.run("SET wait_timeout = 30");
    // A server frees the lock of a connection a moment after that has closed.
    if (!try_lock_shard(connection, database, shard, 1s))
      throw Failure(
          {ErrorCode::kOverloaded, fmt::format("shard {} is being moved already", shard)});
  }

  Connection connection;
  Schemas schemas;
};

class Move {
 public:
  Move(Shard shard, const Database& source, const Database& target, std::stop_token stop)
      : shard_(shard), source_(source, shard), target_(target, shard), stop_(std::move(stop)) {}

  void run() {
    if (target_.schemas.head_of(shard_, Stage::kLive))
      throw Failure(fmt::format("{} has a shard {} already", target_.connection.address(), shard_));
    start_logging();
    source_.schemas.drop(shard_, Stage::kLeft);
    target_.schemas.create(shard_, Stage::kArriving);
    for (const Table* table : sharded::tables()) copy(*table, /*must_be_same=*/false);
    for (const Table* table : sharded::tables()) copy(*table, /*must_be_same=*/true);
    sharded::with_retries([this] {
      draw_level();
      source_.schemas.rename(shard_, Stage::kLive, Stage::kLeaving);
    });
    switch_over();
  }

 private:
  Row head(Stage stage) const {
    if (std::optional<Row> row = source_.schemas.head_of(shard_, stage)) return *std::move(row);
    throw Failure(fmt::format("shard {} is no longer in {}", shard_, source_.connection.address()));
  }

  // The update waits for the writer that has the lock, and every later one logs.
  void start_logging() {
    logs_until_ = number_in(head(Stage::kLive)[HeadCell::kNow]) + kLoggingTermMs;
    sharded::with_retries([this] {
      source_.connection.run(
          fmt::format("UPDATE {} SET move_id = {}, moving_until = {} WHERE id = 1",
                      qualified(source_.schemas.script(shard_, Stage::kLive).schema(), kHead.name),
                      id_, time_literal(static_cast<Timestamp>(logs_until_))));
    });
  }

  Copier copier(Stage stage) const {
    return {source_.schemas.script(shard_, stage),
            target_.schemas.script(shard_, Stage::kArriving)};
  }

  Copier::Keys catch_up(Stage stage) {
    const Row row = head(stage);
    const std::uint64_t now = number_in(row[HeadCell::kNow]);
    if (now + kLoggingTermMs / 4 > logs_until_) throw Failure("the move had stalled; run it again");
    if (stage == Stage::kLive && now + kLoggingTermMs * 9 / 10 > logs_until_) start_logging();
    return copier(stage).copy_touched(number_in(row[HeadCell::kCommits]));
  }

  // Once all has been copied, a row may differ only by a write that is in the log.
  void copy(const Table& table, bool must_be_same) {
    for (std::optional<Key> after = Key(); after;) {
      if (stop_.stop_requested()) throw Failure("the move was stopped; run it again to go on");
      const Copier::Page page = copier(Stage::kLive).copy_page(table, *after);
      Copier::Keys touched = catch_up(Stage::kLive);
      for (const Key& key : page.differing) {
        if (!must_be_same || touched[&table].contains(key)) continue;
        throw Failure(
            fmt::format("the copy of shard {} differed at {} {}, which no server wrote; "
                        "run the move again",
                        shard_, table.name, describe_key(table, key)));
      }
      after = page.last;
    }
  }

  void draw_level() {
    for (int round = 0; round < kMaxCatchUps; ++round) {
      const SteadyClock::time_point started = SteadyClock::now();
      catch_up(Stage::kLive);
      if (SteadyClock::now() - started < kShortEnough) return;
    }
    throw Failure(
        fmt::format("shard {} is written faster than it can be copied; slow the writes "
                    "and run the move again",
                    shard_));
  }

  // Requests for the shard wait meanwhile. If this fails, ShardMap settles it.
  void switch_over() {
    const SteadyClock::time_point started = SteadyClock::now();
    catch_up(Stage::kLeaving);
    Row last = head(Stage::kLeaving);
    last.resize(kHead.columns.size());
    last[HeadCell::kMovingUntil] = 0U;
    last[HeadCell::kCommits] = number_in(last[HeadCell::kCommits]) + 1;
    Script arriving = target_.schemas.script(shard_, Stage::kArriving);
    arriving.replace(kHead, {last});
    arriving.run();
    source_.schemas.rename(shard_, Stage::kLeaving, Stage::kLeft);
    target_.schemas.rename(shard_, Stage::kArriving, Stage::kLive);
    log_info(fmt::format("Shard {} has moved to {}, after a pause of {} ms", shard_,
                         target_.connection.address(), (SteadyClock::now() - started) / 1ms));
  }

  Shard shard_;
  End source_;
  End target_;
  std::stop_token stop_;
  std::uint64_t id_ = random_number();
  std::uint64_t logs_until_ = 0;
};

// What moves have left behind. A copy that was begun elsewhere stays, for its move to go on with.
void clear_leftovers(ShardMap& map, Shard shard) {
  for (std::size_t i = 0; i < map.size(); ++i) {
    const Result<> cleared = sharded::guarded<void>([&] {
      const End end(map.at(i), shard);
      Database& home = map.at(map.home_of(shard));
      if (!Schemas(*home.borrow(), home.name()).head_of(shard, Stage::kLive)) return;
      end.schemas.drop(shard, Stage::kLeft);
      for (const Stage stage : {Stage::kLive, Stage::kLeaving, Stage::kArriving})
        end.schemas.drop_if_empty(shard, stage);
    });
    if (!cleared) log_warning("an old copy of a shard may be left: " + cleared.error().message);
  }
}

}  // namespace

void move_shard(ShardMap& map, Shard shard, Database& target, const std::stop_token& stop) {
  map.refresh(SteadyClock::now());
  const Database& source = map.at(map.home_of(shard));
  const Result<> moved = sharded::guarded<void>([&] {
    if (&source != &target) Move(shard, source, target, stop).run();
  });
  map.refresh(SteadyClock::now());
  sharded::or_throw(moved);
  clear_leftovers(map, shard);
}

}  // namespace orderbase::mysql
