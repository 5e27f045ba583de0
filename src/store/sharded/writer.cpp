#include "store/sharded/writer.h"

#include <algorithm>
#include <atomic>
#include <map>

#include "store/sharded/courier.h"

namespace orderbase::sharded {
namespace {

constexpr unsigned kCommittersADatabase = 4;
constexpr unsigned kFetchersADatabase = 2;
constexpr std::size_t kMaxErrands = 32'768;
constexpr std::size_t kCommandsAGroup = 2'000;
constexpr std::chrono::seconds kPatienceForRelay(2);

}  // namespace

struct Writer::Errand {
  Batch batch;
  OrderWriter::Done done;
  std::vector<Stage> stages;
  std::size_t next_stage = 0;
  std::atomic<std::size_t> trips = 0;
  std::vector<Result<Outcome>> outcomes;

  std::mutex mutex;  // for these two:
  std::optional<Error> failure;
  bool has_results = false;

  // Where one database is down, the orders for it are refused and the others stand.
  BatchResult result() && {
    if (failure && (!has_results || failure->code == ErrorCode::kOutcomeUnknown)) return *failure;
    return std::move(outcomes);
  }
};

Writer::Writer(const Shards& shards, Heads& heads, GroupCommit::Settings settings)
    : shards_(&shards),
      heads_(&heads),
      commits_(shards, heads, std::move(settings)),
      to_commit_(shards.size()),
      to_await_relay_(shards.size()),
      committers_(kCommittersADatabase, shards.size()),
      fetchers_(kFetchersADatabase, shards.size()) {}

Writer::~Writer() {
  std::unique_lock lock(mutex_);
  is_idle_.wait(lock, [this] {
    return errands_ == 0 && std::ranges::none_of(to_commit_, &Queue::is_served) &&
           std::ranges::none_of(to_await_relay_, &Queue::is_served);
  });
}

void Writer::write(Batch batch, OrderWriter::Done done) {
  Result<std::vector<Stage>> stages = divide_batch(batch, *shards_);
  if (!stages) return done(std::move(stages.error()));
  std::unique_lock lock(mutex_);
  const bool has_room = errands_ < kMaxErrands;
  errands_ += has_room ? 1 : 0;
  lock.unlock();
  if (!has_room)
    return done(Error{ErrorCode::kOverloaded, "too many writes are waiting; try again"});

  const auto errand = std::make_shared<Errand>();
  errand->outcomes.resize(batch.commands.size());
  errand->batch = std::move(batch);
  errand->done = std::move(done);
  errand->stages = *std::move(stages);
  start_stage(errand);
}

void Writer::start_stage(const std::shared_ptr<Errand>& errand) {
  if (errand->next_stage == errand->stages.size()) {
    errand->done(std::move(*errand).result());
    const std::scoped_lock lock(mutex_);
    if (--errands_ == 0) is_idle_.notify_all();
    return;
  }
  std::map<std::size_t, std::vector<Portion>> by_database;
  for (Portion& portion : errand->stages[errand->next_stage++])
    by_database[shards_->engine.database_of(portion.shard)].push_back(std::move(portion));
  errand->trips = by_database.size();
  for (auto& [database, portions] : by_database) enqueue({errand, std::move(portions)});
}

void Writer::enqueue(Trip trip) {
  const Shard shard = trip.portions.back().shard;
  const bool awaits_relay = trip.portions.back().relayed == Relayed::kAwaited;
  std::unique_lock lock(mutex_);
  Queue& queue = (awaits_relay ? to_await_relay_ : to_commit_)[shard];
  queue.trips.push_back(std::move(trip));
  if (std::exchange(queue.is_served, true)) return;
  lock.unlock();
  serve_later(shard, awaits_relay);
}

// A pool has room for each shard, and each waits in it once at most.
void Writer::serve_later(Shard shard, bool awaits_relay) {
  ThreadPool& pool =
      (awaits_relay ? fetchers_ : committers_).at(shards_->engine.database_of(shard));
  or_throw(pool.submit([this, shard, awaits_relay] {
    Queue& queue = (awaits_relay ? to_await_relay_ : to_commit_)[shard];
    if (awaits_relay) {
      fetch_entries(shard, take_group(queue));
    } else {
      commit_group(shard, take_group(queue));
    }
    std::unique_lock lock(mutex_);
    queue.is_served = !queue.trips.empty();
    if (!queue.is_served) return is_idle_.notify_all();
    lock.unlock();
    serve_later(shard, awaits_relay);
  }));
}

std::vector<Writer::Trip> Writer::take_group(Queue& queue) {
  const std::scoped_lock lock(mutex_);
  std::vector<Trip> group;
  for (std::size_t commands = 0; !queue.trips.empty() && commands < kCommandsAGroup;) {
    commands += group.emplace_back(std::move(queue.trips.front())).portions.back().commands.size();
    queue.trips.pop_front();
  }
  return group;
}

void Writer::commit_group(Shard shard, std::vector<Trip> trips) {
  std::vector<GroupCommit::Member> members;
  members.reserve(trips.size());
  for (Trip& trip : trips) members.push_back({&trip.errand->batch, &trip.portions.back()});
  commits_.run(shard, members);
  for (std::size_t i = 0; i < trips.size(); ++i) {
    if (members[i].result) {
      settle(std::move(trips[i]), *std::move(members[i].result));
    } else {
      enqueue(std::move(trips[i]));
    }
  }
}

// It does the relay's work itself, and so waits for no other server.
void Writer::fetch_entries(Shard shard, std::vector<Trip> trips) {
  const SteadyClock::time_point deadline = SteadyClock::now() + kPatienceForRelay;
  const Result<> fetched =
      guarded<void>([&] { catch_up(*shards_, {shard}, heads_->ask(), deadline); });
  for (Trip& trip : trips) {
    trip.portions.back().relayed = fetched ? Relayed::kArrived : Relayed::kLate;
    enqueue(std::move(trip));
  }
}

void Writer::settle(Trip trip, BatchResult result) {
  Errand& errand = *trip.errand;
  const std::vector<std::size_t>& commands = trip.portions.back().commands;
  for (std::size_t i = 0; i < commands.size(); ++i)
    errand.outcomes[commands[i]] = result ? std::move((*result)[i]) : result.error();
  {
    const std::scoped_lock lock(errand.mutex);
    errand.has_results = errand.has_results || result;
    if (!result && (!errand.failure || result.error().code == ErrorCode::kOutcomeUnknown))
      errand.failure = std::move(result.error());
  }
  trip.portions.pop_back();
  if (!trip.portions.empty()) return enqueue(std::move(trip));
  if (--errand.trips == 0) start_stage(trip.errand);
}

}  // namespace orderbase::sharded
