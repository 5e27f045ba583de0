#include "store/sharded/relay/relay_applier.h"

#include <algorithm>
#include <map>
#include <mutex>

#include <fmt/format.h>

#include "base/log.h"
#include "base/threads.h"
#include "store/sharded/relay/relay_marks.h"
#include "store/sharded/tables/journal.h"
#include "store/sharded/tables/order_loader.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kChangesPerRound = 8192;
constexpr std::size_t kMinChangesPerSource = 512;
constexpr std::size_t kBytesPerRound = std::size_t{8} << 20;
constexpr std::size_t kRecordsPerTransaction = 1024;
constexpr std::size_t kChangesPerThread = 256;
constexpr std::size_t kMaxThreadsPerRound = 4;
// A target that receives no rows stores its marks only this often.
constexpr auto kSyncInterval = 2s;
constexpr auto kPauseAfterFailure = 500ms;

void raise_marks(std::vector<JournalMark>& marks, const std::vector<JournalMark>& others) {
  for (std::size_t i = 0; i < marks.size(); ++i) marks[i] = std::max(marks[i], others[i]);
}

bool covers(const std::vector<JournalMark>& marks, const std::vector<JournalMark>& others) {
  return std::ranges::equal(marks, others, std::greater_equal<>());
}

RecentOrders::Entry find_readable(const OrderLoader& loader, OrderId id) try {
  std::optional<Order> order = loader.find(id);
  if (!order) return {};
  return {.order = std::make_shared<const Order>(*std::move(order)), .bytes = loader.last_size()};
} catch (const MalformedBytes& damage) {
  log_error(fmt::format("the relay has skipped an order: {}", damage.what()));
  return {};
}

// Returns true if `mark` lies within the page's range but is not one of its changes.
bool skips_over(const JournalPage& page, const JournalMark& from, const JournalMark& mark) {
  return mark > from && !page.changes.empty() && mark <= page.changes.back().mark &&
         !std::ranges::binary_search(page.changes, mark, std::less<>(), &Change::mark);
}

}  // namespace

// The result of one read of a source's journal.
struct RelayApplier::SourceBatch {
  JournalMark reached;
  std::vector<std::pair<Target*, RelayRecord>> records;
  std::size_t changes = 0;
  std::size_t bytes = 0;
  Timestamp oldest = kLatestTime;
  bool lacks_a_mark = false;
  std::uint64_t missing_until = 0;
};

RelayApplier::RelayApplier(const Shards& shards, const std::vector<Shard>& targets)
    : shards_(&shards) {
  for (const Shard shard : targets) targets_.push_back({shard});
}

RelayApplier::Round RelayApplier::deliver(const LastChanges& ends) {
  Round round;
  const Targets targets = ready_targets(round);
  if (targets.empty()) return round;
  std::vector<JournalMark> reached = targets.front()->reached;
  std::vector<Shard> sources;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const Shard source = (next_source_ + i) % reached.size();
    for (const Target* target : targets)
      reached[source] = std::min(reached[source], target->reached[source]);
    if (ends.marks[source] > reached[source]) sources.push_back(source);
  }

  round_bytes_ = 0;
  for (const Shard source : sources) {
    if (round.changes >= kChangesPerRound || round_bytes_ >= kBytesPerRound) {
      round.is_behind = true;
      break;
    }
    next_source_ = source + 1;
    const std::size_t limit = std::max(kMinChangesPerSource, kChangesPerRound / sources.size());
    const Result<> collected = guarded<void>([&] {
      reached[source] =
          collect(source, reached[source], *ends.marks[source], limit, targets, round);
      round.is_behind = round.is_behind || reached[source] < ends.marks[source];
    });
    if (!collected) round.failure = collected.error();
  }

  std::mutex mutex;
  const std::size_t threads = std::min(1 + round.changes / kChangesPerThread, kMaxThreadsPerRound);
  or_throw(in_parallel(targets.size(), threads, [&](std::size_t index) -> Result<> {
    Result<> delivered = guarded<void>([&] { deliver_to(*targets[index], reached); });
    targets[index]->records.clear();
    if (delivered) return {};
    targets[index]->failed_at = SteadyClock::now();
    const std::scoped_lock lock(mutex);
    round.failure = std::move(delivered.error());
    return {};
  }));
  return round;
}

bool RelayApplier::has_reached(const LastChanges& ends) const {
  return std::ranges::all_of(targets_, [&](const Target& target) {
    return std::ranges::equal(target.reached, ends.marks,
                              [](const JournalMark& mark, const auto& end) { return mark >= end; });
  });
}

void RelayApplier::check_not_ahead(const LastChanges& ends) {
  Round ignored;
  const Targets targets = ready_targets(ignored);
  bool was_ahead = false;
  for (Shard source = 0; source < shards_->size(); ++source) {
    JournalMark highest;
    for (const Target* target : targets) highest = std::max(highest, target->reached[source]);
    const auto has_it = [&highest](Session& session) { return has_mark(session, highest); };
    if (ends.marks[source].value_or(highest) >= highest ||
        shards_->read(source, ReadMode::kLatest, has_it))
      continue;
    check_stored_marks(source, targets, 0);
    was_ahead = true;
  }
  if (!was_ahead) return;
  for (Target* target : targets) load(*target);
}

// Leaves out targets that failed recently, so that they do not hold the others back. They are
// retried after kPauseAfterFailure.
RelayApplier::Targets RelayApplier::ready_targets(Round& round) {
  Targets ready;
  for (Target& target : targets_) {
    target.records.clear();
    if (SteadyClock::now() - target.failed_at < kPauseAfterFailure) continue;
    const Result<> loaded = guarded<void>([&] {
      if (target.saved.empty()) load(target);
      ready.push_back(&target);
    });
    if (loaded) continue;
    target.failed_at = SteadyClock::now();
    round.failure = loaded.error();
  }
  return ready;
}

void RelayApplier::load(Target& target) const {
  target.reached = target.saved =
      shards_->read(target.shard, ReadMode::kLatest,
                    [&](Session& session) { return read_relay_marks(session, shards_->size()); });
  target.synced_at = SteadyClock::now();
}

// Adds the source's changes after `from` to the targets' records, and returns the mark reached.
JournalMark RelayApplier::collect(Shard source, const JournalMark& from, const JournalMark& end,
                                  std::size_t limit, const Targets& targets, Round& round) {
  std::map<Shard, Target*> by_shard;
  for (Target* target : targets) by_shard[target->shard] = target;
  // Calls `visit` with each target that lacks the change, and the owner of the rows there.
  const auto for_each_lacking = [&](const Change& change, const auto& visit) {
    const auto offer = [&](Shard shard, RowOwner owner) {
      const auto found = by_shard.find(shard);
      if (found != by_shard.end() && change.mark > found->second->reached[source])
        visit(found->second, owner);
    };
    if (change.seller_slot) offer(shards_->of_slot(*change.seller_slot), RowOwner::kSeller);
    if (change.ref_slot) offer(shards_->of_slot(*change.ref_slot), RowOwner::kRef);
    for (const Shard shard : change.stub_shards) offer(shard, RowOwner::kOthers);
  };
  const auto is_lacked = [&](const Change& change) {
    bool found = false;
    for_each_lacking(change, [&found](Target* /*target*/, RowOwner /*owner*/) { found = true; });
    return found;
  };
  const SourceBatch batch = shards_->read(source, ReadMode::kLatest, [&](Session& session) {
    JournalPage page = read_changes(session, from.position, limit);
    SourceBatch read{.reached = end,
                     .lacks_a_mark = from.position > 0 && page.started_at != from.at};
    if (read.lacks_a_mark)
      page = read_changes(session, last_mark_before(session, from).position, limit);
    for (const Target* target : targets)
      read.lacks_a_mark = read.lacks_a_mark || skips_over(page, from, target->reached[source]);
    read.missing_until = page.missing_until;
    std::vector<RecentOrders::Entry> entries;
    std::vector<OrderId> ids;
    for (const Change& change : page.changes) {
      const bool is_due = is_lacked(change);
      entries.push_back(is_due ? shards_->recent_orders->find(change.id, change.mark)
                               : RecentOrders::Entry());
      if (is_due && !entries.back().order) ids.push_back(change.id);
    }
    const OrderLoader loader(session, kOrders, ids);
    for (auto entry = entries.begin(); const Change& change : page.changes) {
      if (!entry->order && is_lacked(change)) *entry = find_readable(loader, change.id);
      if (const RecentOrders::Entry& found = *entry++; found.order) {
        for_each_lacking(change, [&](Target* target, RowOwner owner) {
          read.records.emplace_back(target, RelayRecord{owner, found.order});
        });
        read.oldest = std::min(read.oldest, change.mark.at);
        read.bytes += found.bytes;
      }
      ++read.changes;
      read.reached = change.mark;
      if (round_bytes_ + read.bytes >= kBytesPerRound) break;
    }
    return read;
  });
  if (batch.lacks_a_mark || batch.missing_until > 0)
    check_stored_marks(source, targets, batch.missing_until);
  for (const auto& [target, record] : batch.records) target->records.push_back(record);
  round.changes += batch.changes;
  round.oldest = std::min(round.oldest, batch.oldest);
  round_bytes_ += batch.bytes;
  return batch.reached;
}

// Reads the stored marks again, because those in memory may be stale, or the targets may have lost
// commits too. Resetting `synced_at` makes the next delivery store new marks, so that a loss is
// reported only once.
void RelayApplier::check_stored_marks(Shard source, const Targets& targets,
                                      std::uint64_t missing_until) const {
  std::vector<Shard> numbers;
  for (Target* target : targets) {
    numbers.push_back(target->shard);
    target->synced_at = {};
  }
  check_relay_marks(*shards_, source, read_mark_ranges(*shards_, numbers)[source], missing_until);
}

void RelayApplier::deliver_to(Target& target, const std::vector<JournalMark>& reached) const {
  std::vector<JournalMark> marks = target.reached;
  raise_marks(marks, reached);
  if (target.records.empty() && SteadyClock::now() - target.synced_at < kSyncInterval) {
    target.reached = std::move(marks);
    return;
  }
  if (target.records.empty() && marks == target.saved) return load(target);

  // A large delivery takes several transactions, so that the shard's own writers can get the lock
  // in between.
  std::ranges::stable_sort(target.records, std::less<>(),
                           [](const RelayRecord& record) { return record.order->created_at; });
  std::span<const RelayRecord> rest = target.records;
  do {
    const std::span<const RelayRecord> part =
        rest.first(std::min(rest.size(), kRecordsPerTransaction));
    rest = rest.subspan(part.size());
    if (!deliver_part(target, part, rest.empty() ? &marks : nullptr)) return load(target);
  } while (!rest.empty());
  target.reached = target.saved = std::move(marks);
  target.synced_at = SteadyClock::now();

  // Invalidate the buyer's entries too, in case its writer failed to.
  std::vector<std::string> cache_keys;
  for (const auto& [owner, order] : target.records) {
    if (owner != RowOwner::kSeller || shards_->cache == nullptr) continue;
    cache_keys.insert(cache_keys.end(),
                      {party_cache_key(order->seller), party_cache_key(order->buyer)});
    if (order->version() > 1) cache_keys.push_back(order_cache_key(order->id));
  }
  shards_->invalidate(std::move(cache_keys));
}

// `marks` is null except for the last part. Returns false if the target has been restored from a
// backup, and so needs changes from before this round.
bool RelayApplier::deliver_part(const Target& target, std::span<const RelayRecord> records,
                                std::vector<JournalMark>* marks) const {
  return shards_->write(target.shard, [&](Transaction& transaction) {
    const std::vector<JournalMark> stored = read_relay_marks(transaction, shards_->size());
    if (!covers(stored, target.saved)) return false;
    apply_records(transaction, target.shard, records);
    if (marks != nullptr) {
      raise_marks(*marks, stored);
      write_relay_marks(transaction, *marks);
    }
    transaction.commit();
    return true;
  });
}

void RelayApplier::apply_records(Transaction& transaction, Shard shard,
                                 std::span<const RelayRecord> records) const {
  struct Delivery {
    const Order* order = nullptr;  // the latest state among the records
    StoredState stored;
  };
  std::map<std::pair<RowOwner, OrderId>, Delivery> deliveries;
  Lookup copies{.table = &kCopies, .max_text_bytes = 0};
  Lookup stubs{&kStubs};
  for (const auto& [owner, order] : records) {
    const Order*& latest = deliveries[{owner, order->id}].order;
    if (latest == nullptr && owner != RowOwner::kRef)
      (owner == RowOwner::kSeller ? copies : stubs).keys.push_back({order->id});
    if (latest == nullptr || order->supersedes(*latest)) latest = order.get();
  }
  for (const Row& row : transaction.read(copies)) {
    deliveries.at({RowOwner::kSeller, number_in(row[OrderCell::kId])}).stored =
        StoredState::of_copy(row);
  }
  for (const Row& row : transaction.read(stubs)) {
    deliveries.at({RowOwner::kOthers, number_in(row[StubCell::kId])}).stored =
        StoredState::of_stub(row);
  }

  SummaryWriter summaries(transaction, shards_->shape);
  for (const auto& [key, delivery] : deliveries) {
    if (!delivery.stored.is_superseded_by(*delivery.order)) continue;
    write_derived_rows({shards_, shard, key.first}, *delivery.order, delivery.stored, transaction,
                       summaries);
  }
  summaries.finish();
}

void catch_up(const Shards& shards, const std::vector<Shard>& targets, const LastChanges& ends,
              SteadyClock::time_point deadline, const std::stop_token& stop) {
  for (RelayApplier applier(shards, targets); !applier.has_reached(ends);) {
    if (stop.stop_requested() || SteadyClock::now() > deadline)
      throw Failure("the relay has not caught up; try again");
    if (const RelayApplier::Round round = applier.deliver(ends); round.failure)
      throw Failure(round.failure->message);
  }
  if (ends.failure) throw Failure(*ends.failure);
}

void catch_up_from(const Shards& shards, Heads& heads, Shard source, Shard target,
                   const std::stop_token& stop) {
  const LastChanges last = heads.fetch();
  if (!last.marks[source]) throw Failure(*last.failure);
  LastChanges ends{{shards.size(), std::nullopt}};
  ends.marks[source] = last.marks[source];
  catch_up(shards, {target}, ends, SteadyClock::time_point::max(), stop);
}

void catch_up_all(const Shards& shards, Heads& heads, const std::stop_token& stop) {
  const LastChanges ends = heads.fetch();
  for (std::size_t database = 0; database < shards.engine.databases(); ++database)
    catch_up(shards, shards_in(shards.engine, database), ends, SteadyClock::time_point::max(),
             stop);
}

}  // namespace orderbase::sharded
