// The part of Replica that reads and appends entries. leadership.cpp decides who may append.

#include "replication/replica.h"

#include <algorithm>
#include <ctime>
#include <random>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "base/identity.h"

namespace orderbase::replication {
namespace {

constexpr std::size_t kReadBytes = std::size_t{2} << 20;

Duration time_since_boot() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

Error diverged_at(std::uint64_t position) {
  return {ErrorCode::kUnavailable,
          fmt::format("this copy differs from the log at or before position {}, because the log's "
                      "database lost commits and another server went on without them. See \"If "
                      "the log loses commits\" in docs/replicas.md",
                      position)};
}

Error ahead_of_log(std::uint64_t first_lost, std::uint64_t last_lost) {
  return {ErrorCode::kUnavailable,
          fmt::format("the log's database has lost the commits at positions {} to {}, and this "
                      "server no longer has them in memory to put back. See \"If the log loses "
                      "commits\" in docs/replicas.md",
                      first_lost, last_lost)};
}

}  // namespace

Environment Environment::real() {
  return {.monotonic = time_since_boot,
          .wall = system_time,
          .random =
              [] {
                thread_local std::mt19937_64 numbers(random_number());
                return numbers();
              },
          .sleep = [](Duration time) { std::this_thread::sleep_for(time); }};
}

Replica::Replica(SharedLog& log, Copy& copy, ReplicaOptions options)
    : log_(log),
      copy_(copy),
      options_(std::move(options)),
      id_(options_.environment.random() | 1U),
      recent_(options_.recent_bytes),
      detector_(options_.timing.lease),
      caught_up_at_(now()) {}

bool Replica::follow() {
  std::unique_lock lock(mutex_);
  if (standing_ == Standing::kDiverged || standing_ == Standing::kTrimmedPast) return false;
  lock.unlock();
  const Result<bool> applied = [this]() -> Result<bool> {
    const EntryHead last = TRY(copy_.last());
    if (TRY(apply_next(last))) return true;
    std::unique_lock observing(mutex_);
    // An observation from before this copy's last entry could make the log look shorter than it is.
    if (!std::exchange(is_observation_new_, false) || !observed_ || observed_->own_last != last)
      return false;
    const LogState log = observed_->log;
    observing.unlock();
    TRY(act_on(log, last));
    return false;
  }();
  lock.lock();
  if (standing_ == Standing::kAgrees)
    follow_problem_ = applied ? std::nullopt : std::optional(applied.error().message);
  return applied.value_or(false);
}

Result<bool> Replica::apply_next(const EntryHead& last) {
  std::vector<Entry> entries = TRY(log_.read(last.position + 1, kReadBytes));
  if (entries.empty()) return false;
  if (!entries.front().head.follows(last)) {
    // Another log in this one's place is an operator's mistake, which can be undone.
    if (TRY(log_.inspect()).id == options_.log_id)
      note_standing(Standing::kDiverged, diverged_at(last.position));
    return false;
  }
  const auto gap = std::ranges::adjacent_find(
      entries, [](const Entry& one, const Entry& next) { return !next.head.follows(one.head); });
  if (gap != entries.end()) entries.erase(gap + 1, entries.end());
  TRY(copy_.check_healthy());
  TRY(copy_.apply(entries));
  written_position_ = 0;  // the copy's own position counts again
  for (Entry& entry : entries) recent_.add(std::move(entry));
  note_standing(Standing::kAgrees, {});
  return true;
}

// The log has no entry after `last`, or had none when it was read.
Result<> Replica::act_on(const LogState& log, const EntryHead& last) {
  if (log.first > last.position + 1) {
    note_standing(Standing::kTrimmedPast,
                  Error{ErrorCode::kUnavailable, "the log has been trimmed past this copy"});
    return {};
  }
  if (log.last.position < last.position) return mend(log.last, last);
  if (log.last.position > last.position) return {};
  if (log.last.tag != last.tag) {
    note_standing(Standing::kDiverged, diverged_at(last.position));
    return {};
  }
  note_standing(Standing::kAgrees, {});
  if (const std::scoped_lock lock(mutex_); !may_take_over(log)) return {};
  TRY(copy_.check_healthy());
  return take_over(last);
}

// Several servers may do this at once, because they all append the same entries.
Result<> Replica::mend(EntryHead log_last, const EntryHead& last) {
  while (log_last.position < last.position) {
    const Entry* lost = recent_.find(log_last.position + 1);
    if (lost == nullptr) {
      note_standing(Standing::kAhead, ahead_of_log(log_last.position + 1, last.position));
      return {};
    }
    if (!lost->head.follows(log_last)) {
      note_standing(Standing::kDiverged, diverged_at(log_last.position));
      return {};
    }
    if (!TRY(log_.append(*lost))) return {};
    log_last = lost->head;
    const std::scoped_lock lock(mutex_);
    ++mended_entries_;
  }
  return {};
}

// If the reply is lost and the fence is stored, this server later applies it like any other entry,
// and takes over again.
Result<> Replica::take_over(const EntryHead& last) {
  Entry fence = entry_after(last, last.position + 1, TRY(copy_.fence_changes()));
  std::unique_lock lock(mutex_);
  appending_since_ = now();
  lock.unlock();
  Result<bool> won = log_.append(fence);
  if (won && *won) {
    if (Result<> applied = copy_.apply({&fence, 1}); !applied) won = std::move(applied.error());
  }
  lock.lock();
  appending_since_.reset();
  if (!TRY(std::move(won))) return {};
  written_ = fence.head;
  written_position_ = written_.position;
  epoch_ = fence.head.epoch;
  ++terms_led_;
  is_leader_ = true;
  recent_.add(std::move(fence));
  return {};
}

Result<> Replica::commit(std::string changes) {
  std::unique_lock lock(mutex_);
  appending_since_ = now();
  lock.unlock();
  Result<> committed = commit_entry(std::move(changes));
  lock.lock();
  appending_since_.reset();
  if (!committed) step_down();
  return committed;
}

// It needs no lease, because a later fence makes the append fail. The lease must have begun, or
// the last leader could still answer reads without this write.
Result<> Replica::commit_entry(std::string changes) {
  if (now() < lease_start_.load() || TRY(copy_.last()) != written_)
    return Error{ErrorCode::kUnavailable, "this server does not lead"};
  Entry entry = entry_after(written_, written_.epoch, std::move(changes));
  TRY(append(entry));
  TRY(copy_.apply_own(entry));
  written_ = entry.head;
  written_position_ = written_.position;
  recent_.add(std::move(entry));
  return {};
}

// Repeating an append is what settles a lost reply.
Result<> Replica::append(const Entry& entry) {
  for (const Duration deadline = now() + options_.timing.give_up;;) {
    Result<bool> appended = log_.append(entry);
    if (appended && *appended) return {};
    if (appended) {
      return Error{ErrorCode::kUnavailable,
                   "another server has taken the lead, or the log has lost its last entries"};
    }
    if (!is_leader_ || now() >= deadline) return std::move(appended.error());
    options_.environment.sleep(options_.timing.retry);
  }
}

Entry Replica::entry_after(const EntryHead& last, std::uint64_t epoch, std::string changes) const {
  const EntryHead head{.position = last.position + 1,
                       .tag = options_.environment.random(),
                       .previous = last.tag,
                       .epoch = epoch,
                       .leader = id_,
                       .mark = copy_.mark_after(changes, last.mark),
                       .total_bytes = last.total_bytes + changes.size(),
                       .at = options_.environment.wall()};
  return {head, std::move(changes)};
}

void Replica::note_standing(Standing standing, const Result<>& outcome) {
  const std::scoped_lock lock(mutex_);
  standing_ = standing;
  follow_problem_ = outcome ? std::nullopt : std::optional(outcome.error().message);
}

// One leader's entries form one chain, so a later position of that epoch includes the barrier.
bool Replica::has_reached(const EntryHead& barrier) const {
  const Result<EntryHead> last = copy_.last();
  return last && last->epoch == barrier.epoch && last->leader == barrier.leader &&
         last->position >= barrier.position;
}

}  // namespace orderbase::replication
