#include "store/sharded/courier.h"

#include <algorithm>
#include <map>
#include <mutex>

#include <fmt/format.h>

#include "base/log.h"
#include "base/parallel.h"
#include "store/sharded/journal.h"
#include "store/sharded/relay_marks.h"
#include "store/sharded/shelf.h"
#include "store/sharded/tables.h"

namespace orderbase::sharded {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kChangesARound = 8192;
constexpr std::size_t kLeastChangesOfASource = 512;
constexpr std::size_t kBytesARound = std::size_t{8} << 20;
constexpr std::size_t kParcelsATransaction = 1024;
constexpr std::size_t kChangesForAThread = 256;
constexpr std::size_t kMaxThreadsARound = 4;
// A target that gets nothing stores its marks only this often.
constexpr auto kSyncInterval = 2s;
constexpr auto kPauseAfterFailure = 500ms;

void raise_marks(std::vector<Mark>& marks, const std::vector<Mark>& others) {
  for (std::size_t i = 0; i < marks.size(); ++i) marks[i] = std::max(marks[i], others[i]);
}

bool covers(const std::vector<Mark>& marks, const std::vector<Mark>& others) {
  return std::ranges::equal(marks, others, std::greater_equal<>());
}

Outbox::Letter find_readable(const Shelf& shelf, OrderId id) try {
  std::optional<Order> order = shelf.find(id);
  if (!order) return {};
  return {.order = std::make_shared<const Order>(*std::move(order)), .bytes = shelf.last_size()};
} catch (const MalformedBytes& damage) {
  log_error(fmt::format("the relay has skipped an order: {}", damage.what()));
  return {};
}

// Whether a mark that lies within the page's span is none of its changes.
bool skips_over(const JournalPage& page, const Mark& from, const Mark& mark) {
  return mark > from && !page.changes.empty() && mark <= page.changes.back().mark &&
         !std::ranges::binary_search(page.changes, mark, std::less<>(), &Change::mark);
}

}  // namespace

// What one read of a source gave.
struct Courier::Haul {
  Mark reached;
  std::vector<std::pair<Target*, Parcel>> parcels;
  std::size_t changes = 0;
  std::size_t bytes = 0;
  Timestamp oldest = kLatestTime;
  bool lacks_a_mark = false;
  std::uint64_t missing_until = 0;
};

Courier::Courier(const Shards& shards, const std::vector<Shard>& targets) : shards_(&shards) {
  for (const Shard shard : targets) targets_.push_back({shard});
}

Courier::Round Courier::deliver(const LastChanges& ends) {
  Round round;
  const Targets targets = ready_targets(round);
  if (targets.empty()) return round;
  std::vector<Mark> reached = targets.front()->reached;
  std::vector<Shard> sources;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const Shard source = (turn_ + i) % reached.size();
    for (const Target* target : targets)
      reached[source] = std::min(reached[source], target->reached[source]);
    if (ends.marks[source] > reached[source]) sources.push_back(source);
  }

  round_bytes_ = 0;
  for (const Shard source : sources) {
    if (round.changes >= kChangesARound || round_bytes_ >= kBytesARound) {
      round.is_behind = true;
      break;
    }
    turn_ = source + 1;
    const std::size_t limit = std::max(kLeastChangesOfASource, kChangesARound / sources.size());
    const Result<> collected = guarded<void>([&] {
      reached[source] =
          collect(source, reached[source], *ends.marks[source], limit, targets, round);
      round.is_behind = round.is_behind || reached[source] < ends.marks[source];
    });
    if (!collected) round.failure = collected.error();
  }

  std::mutex mutex;
  const std::size_t threads = std::min(1 + round.changes / kChangesForAThread, kMaxThreadsARound);
  or_throw(in_parallel(targets.size(), threads, [&](std::size_t index) -> Result<> {
    Result<> handed = guarded<void>([&] { hand_over(*targets[index], reached); });
    targets[index]->parcels.clear();
    if (handed) return {};
    targets[index]->failed_at = SteadyClock::now();
    const std::scoped_lock lock(mutex);
    round.failure = std::move(handed.error());
    return {};
  }));
  return round;
}

bool Courier::has_reached(const LastChanges& ends) const {
  return std::ranges::all_of(targets_, [&](const Target& target) {
    return std::ranges::equal(target.reached, ends.marks,
                              [](const Mark& mark, const auto& end) { return mark >= end; });
  });
}

void Courier::check_not_ahead(const LastChanges& ends) {
  Round ignored;
  const Targets targets = ready_targets(ignored);
  bool was_ahead = false;
  for (Shard source = 0; source < shards_->size(); ++source) {
    Mark highest;
    for (const Target* target : targets) highest = std::max(highest, target->reached[source]);
    const auto has_it = [&highest](Session& session) { return has_mark(session, highest); };
    if (ends.marks[source].value_or(highest) >= highest ||
        shards_->read(source, View::kLatest, has_it))
      continue;
    check_stored_marks(source, targets, 0);
    was_ahead = true;
  }
  if (!was_ahead) return;
  for (Target* target : targets) load(*target);
}

// One that fails is left out for a while, so that the others can get ahead of it.
Courier::Targets Courier::ready_targets(Round& round) {
  Targets ready;
  for (Target& target : targets_) {
    target.parcels.clear();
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

void Courier::load(Target& target) const {
  target.reached = target.saved = shards_->read(target.shard, View::kLatest, [&](Session& session) {
    return read_relay_marks(session, shards_->size());
  });
  target.synced_at = SteadyClock::now();
}

// Returns how far it came.
Mark Courier::collect(Shard source, const Mark& from, const Mark& end, std::size_t limit,
                      const Targets& targets, Round& round) {
  std::map<Shard, Target*> by_shard;
  for (Target* target : targets) by_shard[target->shard] = target;
  const auto target_of = [&](const Change& change, std::optional<Slot> slot) -> Target* {
    const auto found = slot ? by_shard.find(shards_->of_slot(*slot)) : by_shard.end();
    const bool lacks = found != by_shard.end() && change.mark > found->second->reached[source];
    return lacks ? found->second : nullptr;
  };
  const Haul haul = shards_->read(source, View::kLatest, [&](Session& session) {
    JournalPage page = read_changes(session, from.position, limit);
    Haul read{.reached = end, .lacks_a_mark = from.position > 0 && page.started_at != from.at};
    if (read.lacks_a_mark)
      page = read_changes(session, last_mark_before(session, from).position, limit);
    for (const Target* target : targets)
      read.lacks_a_mark = read.lacks_a_mark || skips_over(page, from, target->reached[source]);
    read.missing_until = page.missing_until;
    std::vector<Outbox::Letter> letters;
    std::vector<OrderId> ids;
    for (const Change& change : page.changes) {
      const bool is_due =
          target_of(change, change.seller_slot) || target_of(change, change.ref_slot);
      letters.push_back(is_due ? shards_->outbox->find(change.id, change.mark) : Outbox::Letter());
      if (is_due && !letters.back().order) ids.push_back(change.id);
    }
    const Shelf shelf(session, kOrders, ids);
    for (auto letter = letters.begin(); const Change& change : page.changes) {
      Target* sellers = target_of(change, change.seller_slot);
      Target* refs = target_of(change, change.ref_slot);
      if (!letter->order && (sellers || refs)) *letter = find_readable(shelf, change.id);
      if (const auto& [mark, order, bytes] = *letter++; order) {
        if (sellers != nullptr) read.parcels.emplace_back(sellers, Parcel{Site::kSeller, order});
        if (refs != nullptr) read.parcels.emplace_back(refs, Parcel{Site::kRef, order});
        read.oldest = std::min(read.oldest, change.mark.at);
        read.bytes += bytes;
      }
      ++read.changes;
      read.reached = change.mark;
      if (round_bytes_ + read.bytes >= kBytesARound) break;
    }
    return read;
  });
  if (haul.lacks_a_mark || haul.missing_until > 0)
    check_stored_marks(source, targets, haul.missing_until);
  for (const auto& [target, parcel] : haul.parcels) target->parcels.push_back(parcel);
  round.changes += haul.changes;
  round.oldest = std::min(round.oldest, haul.oldest);
  round_bytes_ += haul.bytes;
  return haul.reached;
}

// Those in memory prove nothing: they may be stale, or the targets may have gone back too. The next
// delivery stores new ones, so that a loss is noticed once.
void Courier::check_stored_marks(Shard source, const Targets& targets,
                                 std::uint64_t missing_until) const {
  std::vector<Shard> numbers;
  for (Target* target : targets) {
    numbers.push_back(target->shard);
    target->synced_at = {};
  }
  check_relay_marks(*shards_, source, read_mark_ranges(*shards_, numbers)[source], missing_until);
}

void Courier::hand_over(Target& target, const std::vector<Mark>& reached) const {
  std::vector<Mark> marks = target.reached;
  raise_marks(marks, reached);
  if (target.parcels.empty() && SteadyClock::now() - target.synced_at < kSyncInterval) {
    target.reached = std::move(marks);
    return;
  }
  if (target.parcels.empty() && marks == target.saved) return load(target);

  // A large delivery goes in parts, between which the shard's own writers get their turn.
  std::ranges::stable_sort(target.parcels, std::less<>(),
                           [](const Parcel& parcel) { return parcel.order->created_at; });
  std::span<const Parcel> rest = target.parcels;
  do {
    const std::span<const Parcel> part = rest.first(std::min(rest.size(), kParcelsATransaction));
    rest = rest.subspan(part.size());
    if (!deliver_part(target, part, rest.empty() ? &marks : nullptr)) return load(target);
  } while (!rest.empty());
  target.reached = target.saved = std::move(marks);
  target.synced_at = SteadyClock::now();

  // The buyer's too, in case its writer could not.
  std::vector<std::string> cache_keys;
  for (const auto& [site, order] : target.parcels) {
    if (site != Site::kSeller || shards_->cache == nullptr) continue;
    cache_keys.insert(cache_keys.end(),
                      {party_cache_key(order->seller), party_cache_key(order->buyer)});
    if (order->version() > 1) cache_keys.push_back(order_cache_key(order->id));
  }
  shards_->forget(std::move(cache_keys));
}

// The last part comes with the marks. Returns false if the target has gone back to a backup, and
// needs more than this round has.
bool Courier::deliver_part(const Target& target, std::span<const Parcel> parcels,
                           std::vector<Mark>* marks) const {
  return shards_->write(target.shard, [&](Transaction& transaction) {
    const std::vector<Mark> stored = read_relay_marks(transaction, shards_->size());
    if (!covers(stored, target.saved)) return false;
    post_parcels(transaction, parcels);
    if (marks != nullptr) {
      raise_marks(*marks, stored);
      write_relay_marks(transaction, *marks);
    }
    transaction.commit();
    return true;
  });
}

void Courier::post_parcels(Transaction& transaction, std::span<const Parcel> parcels) const {
  Lookup copies{.table = &kCopies, .max_text_bytes = 0};
  for (const auto& [site, order] : parcels) {
    if (site == Site::kSeller) copies.keys.push_back({order->id});
  }
  std::map<OrderId, std::uint64_t> versions;
  for (const Row& row : transaction.read(copies))
    versions[number_in(row[OrderCell::kId])] = number_in(row[OrderCell::kVersion]);

  SummaryWriter summaries(transaction, shards_->shape);
  for (const auto& [site, order] : parcels) {
    const std::uint64_t stored = site == Site::kSeller ? versions[order->id] : 0;
    if (stored >= order->version()) continue;
    post(site, *order, stored, transaction, summaries);
    if (site == Site::kSeller) versions[order->id] = order->version();
  }
  summaries.finish();
}

void catch_up(const Shards& shards, const std::vector<Shard>& targets, const LastChanges& ends,
              SteadyClock::time_point deadline, const std::stop_token& stop) {
  for (Courier courier(shards, targets); !courier.has_reached(ends);) {
    if (stop.stop_requested() || SteadyClock::now() > deadline)
      throw Failure("the relay has not caught up; try again");
    if (const Courier::Round round = courier.deliver(ends); round.failure)
      throw Failure(round.failure->message);
  }
  if (ends.failure) throw Failure(*ends.failure);
}

void catch_up_all(const Shards& shards, Heads& heads, const std::stop_token& stop) {
  const LastChanges ends = heads.ask();
  for (std::size_t database = 0; database < shards.engine.databases(); ++database)
    catch_up(shards, shards_in(shards.engine, database), ends, SteadyClock::time_point::max(),
             stop);
}

}  // namespace orderbase::sharded
