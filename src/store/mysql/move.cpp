#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include <fmt/core.h>

#include "base/identity.h"
#include "base/log.h"
#include "base/time.h"
#include "store/mysql/script.h"
#include "store/mysql/shard_map.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::mysql {
namespace {

using namespace std::chrono_literals;
using sharded::number_in;
using sharded::SteadyClock;

// Writers log their keys only for this long after the mover last renewed the term, so the log of an
// abandoned move stops growing.
constexpr std::uint64_t kLoggingTermMs = 120'000;
constexpr auto kMaxCatchUpBeforeSwitch = 100ms;
constexpr int kMaxCatchUps = 100;

constexpr std::size_t kRowsPerPage = 2000;
// Longer texts are copied one by one.
constexpr std::size_t kMaxPagedTextBytes = std::size_t{4} << 10;

const Table& table_named(std::string_view name) {
  const std::vector<const Table*>& all = sharded::tables();
  const auto found = std::ranges::find(all, name, &Table::name);
  if (found == all.end()) throw MalformedBytes("a move's log names an unknown table");
  return **found;
}

// Makes the target schema's rows equal to those of the source, which is being written to.
class Copier {
 public:
  using Keys = std::map<const Table*, std::set<Key>>;

  struct Page {
    std::vector<Key> differing;
    std::optional<Key> last;  // empty at the end of the table
  };

  Copier(Script source, Script target) : source_(std::move(source)), target_(std::move(target)) {}

  // Compares a page of both sides and writes only the differences, so a resumed move is cheap.
  Page copy_page(const Table& table, const Key& after);
  // Copies the rows that commits up to `last_commit` have logged, and returns their keys.
  Keys copy_touched(std::uint64_t last_commit);

 private:
  std::vector<Key> reconcile(const Table& table, Rows originals, Rows copies);
  std::vector<Key> copy_keys(const Table& table, std::vector<Key> keys, std::size_t max_text_bytes);

  Script source_;
  Script target_;
};

Copier::Page Copier::copy_page(const Table& table, const Key& after) {
  const sharded::Scan scan{.table = &table,
                           .range = {.from = sharded::excluding(after)},
                           .limit = kRowsPerPage,
                           .max_text_bytes = kMaxPagedTextBytes};
  Rows originals = source_.read(scan);
  Rows copies = target_.read(scan);
  Page page;
  for (const Rows* rows : {&originals, &copies}) {
    if (rows->size() < kRowsPerPage) continue;
    const Key last = table.key_of(rows->back());
    page.last = std::min(page.last.value_or(last), last);
  }
  for (Rows* rows : {&originals, &copies}) {
    while (page.last && !rows->empty() && table.key_of(rows->back()) > *page.last) rows->pop_back();
  }
  page.differing = reconcile(table, std::move(originals), std::move(copies));
  return page;
}

Copier::Keys Copier::copy_touched(std::uint64_t last_commit) {
  constexpr std::size_t kPartsAtOnce = 64;
  Keys all;
  for (Key after;;) {
    const Rows parts = source_.read(sharded::Scan{
        &kTouched, {.from = sharded::excluding(after), .to = {{last_commit}}}, kPartsAtOnce});
    if (parts.empty()) return all;
    std::map<const Table*, std::vector<Key>> touched;
    std::vector<Key> done;
    for (const Row& part : parts) {
      done.push_back(kTouched.key_of(part));
      for (ByteReader in(sharded::text_in(part.back())); !in.at_end();) {
        const Table* table = &table_named(in.sized());
        all[table].insert(touched[table].emplace_back(sharded::decode_key(in)));
      }
    }
    for (const auto& [table, keys] : touched) {
      for (auto next = keys.begin(); next != keys.end();) {
        const auto end = next + std::min<std::ptrdiff_t>(kRowsPerPage, keys.end() - next);
        copy_keys(*table, {std::exchange(next, end), end}, kMaxPagedTextBytes);
      }
    }
    source_.erase(kTouched, done);
    after = done.back();
  }
}

std::vector<Key> Copier::copy_keys(const Table& table, std::vector<Key> keys,
                                   std::size_t max_text_bytes) {
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  const sharded::Query lookup = sharded::Lookup{&table, std::move(keys), max_text_bytes};
  Rows originals = source_.read(lookup);
  return reconcile(table, std::move(originals), target_.read(lookup));
}

// Returns the keys that it had to write.
std::vector<Key> Copier::reconcile(const Table& table, Rows originals, Rows copies) {
  std::map<Key, Row> extra;
  for (Row& row : copies) {
    Key key = table.key_of(row);
    extra.emplace(std::move(key), std::move(row));
  }
  std::vector<Key> written;
  Rows missing;
  for (Row& row : originals) {
    Key key = table.key_of(row);
    const auto copy = extra.extract(key);
    if (std::ranges::any_of(row, sharded::is_left_out)) {
      if (!copy_keys(table, {key}, sharded::kWholeTexts).empty()) written.push_back(std::move(key));
    } else if (copy.empty() || copy.mapped() != row) {
      written.push_back(std::move(key));
      missing.push_back(std::move(row));
    }
  }
  const std::size_t first_extra = written.size();
  for (const auto& [key, row] : extra) written.push_back(key);
  target_.erase(table, std::span(written).subspan(first_extra));
  target_.replace(table, std::move(missing));
  target_.run();
  return written;
}

// A connection that holds the move's lock on a shard in one database. The server drops the
// connection if the process stalls, so the next holder of the lock knows that this one has stopped.
struct LockedShard {
  LockedShard(const Database& database, Shard shard)
      : connection(database.connect_with_long_timeout()), schemas(connection, database.name()) {
    connection.run("SET wait_timeout = 30");
    // Wait briefly, because the server frees a lock some time after its connection has closed.
    if (!try_lock_shard(connection, database.id(), shard, 1s))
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
    if (target_.schemas.head_of(shard_, MoveStage::kLive))
      throw Failure(fmt::format("{} has a shard {} already", target_.connection.address(), shard_));
    start_logging();
    source_.schemas.drop(shard_, MoveStage::kLeft);
    // This creates the schema, or updates what an interrupted move in format 1 has left.
    target_.schemas.upgrade(shard_, MoveStage::kArriving);
    for (const Table* table : sharded::tables()) copy(*table, /*must_be_same=*/false);
    for (const Table* table : sharded::tables()) copy(*table, /*must_be_same=*/true);
    sharded::with_retries([this] {
      catch_up_before_switch();
      source_.schemas.rename(shard_, MoveStage::kLive, MoveStage::kLeaving);
    });
    switch_over();
  }

 private:
  Row head(MoveStage stage) const {
    if (std::optional<Row> row = source_.schemas.head_of(shard_, stage)) return *std::move(row);
    throw Failure(fmt::format("shard {} is no longer in {}", shard_, source_.connection.address()));
  }

  // The UPDATE waits for the writer that holds the head, and every later writer logs its keys.
  void start_logging() {
    logs_until_ = number_in(head(MoveStage::kLive)[HeadCell::kNow]) + kLoggingTermMs;
    sharded::with_retries([this] {
      source_.connection.run(fmt::format(
          "UPDATE {} SET move_id = {}, moving_until = {} WHERE id = 1",
          qualified(source_.schemas.script(shard_, MoveStage::kLive).schema(), kHead.name), id_,
          time_literal(static_cast<Timestamp>(logs_until_))));
    });
  }

  Copier copier(MoveStage stage) const {
    return {source_.schemas.script(shard_, stage),
            target_.schemas.script(shard_, MoveStage::kArriving)};
  }

  Copier::Keys catch_up(MoveStage stage) {
    const Row row = head(stage);
    const std::uint64_t now = number_in(row[HeadCell::kNow]);
    if (now + kLoggingTermMs / 4 > logs_until_) throw Failure("the move had stalled; run it again");
    if (stage == MoveStage::kLive && now + kLoggingTermMs * 9 / 10 > logs_until_) start_logging();
    return copier(stage).copy_touched(number_in(row[HeadCell::kCommits]));
  }

  // With `must_be_same`, the table has been copied before, so a row may differ only if the log has
  // a write to it.
  void copy(const Table& table, bool must_be_same) {
    for (std::optional<Key> after = Key(); after;) {
      if (stop_.stop_requested()) throw Failure("the move was stopped; run it again to go on");
      const Copier::Page page = copier(MoveStage::kLive).copy_page(table, *after);
      Copier::Keys touched = catch_up(MoveStage::kLive);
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

  void catch_up_before_switch() {
    for (int round = 0; round < kMaxCatchUps; ++round) {
      const SteadyClock::time_point started = SteadyClock::now();
      catch_up(MoveStage::kLive);
      if (SteadyClock::now() - started < kMaxCatchUpBeforeSwitch) return;
    }
    throw Failure(
        fmt::format("shard {} is written faster than it can be copied; slow the writes "
                    "and run the move again",
                    shard_));
  }

  // Requests for the shard wait during the switch. If it fails, ShardMap::recover_move() undoes or
  // finishes it.
  void switch_over() {
    const SteadyClock::time_point started = SteadyClock::now();
    catch_up(MoveStage::kLeaving);
    Row last = head(MoveStage::kLeaving);
    last.resize(kHead.columns.size());
    last[HeadCell::kMovingUntil] = 0U;
    last[HeadCell::kCommits] = number_in(last[HeadCell::kCommits]) + 1;
    Script arriving = target_.schemas.script(shard_, MoveStage::kArriving);
    arriving.replace(kHead, {last});
    arriving.run();
    source_.schemas.rename(shard_, MoveStage::kLeaving, MoveStage::kLeft);
    target_.schemas.rename(shard_, MoveStage::kArriving, MoveStage::kLive);
    log_info(fmt::format("Shard {} has moved to {}, after a pause of {} ms", shard_,
                         target_.connection.address(), (SteadyClock::now() - started) / 1ms));
  }

  Shard shard_;
  LockedShard source_;
  LockedShard target_;
  std::stop_token stop_;
  std::uint64_t id_ = random_number();
  std::uint64_t logs_until_ = 0;
};

// Drops what finished moves have left. An unfinished copy is kept, so that its move can resume.
void clear_leftovers(ShardMap& map, Shard shard) {
  for (std::size_t i = 0; i < map.size(); ++i) {
    const Result<> cleared = sharded::guarded<void>([&] {
      const LockedShard end(map.at(i), shard);
      Database& home = map.at(map.home_of(shard));
      if (!Schemas(*home.borrow(), home.name()).head_of(shard, MoveStage::kLive)) return;
      end.schemas.drop(shard, MoveStage::kLeft);
      for (const MoveStage stage : {MoveStage::kLive, MoveStage::kLeaving, MoveStage::kArriving})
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
