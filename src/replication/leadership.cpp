// The part of Replica that announces it, and decides when it takes, holds and gives up the lead.

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "replication/replica.h"

namespace orderbase::replication {
namespace {

const Member* find_member(const LogState& log, std::uint64_t id) {
  const auto found = std::ranges::find(log.members, id, &Member::id);
  return found == log.members.end() ? nullptr : &*found;
}

// Whether the database has lost writes. Its driver may hide a failover, so that no call fails.
bool has_gone_back(const LogState& before, const LogState& now) {
  const auto has_older_beat = [&before](const Member& member) {
    const Member* earlier = find_member(before, member.id);
    return earlier != nullptr && member.beat < earlier->beat;
  };
  return now.last.position < before.last.position ||
         std::ranges::any_of(now.members, has_older_beat);
}

// Describes the commits that a member has announced and the log lacks, if there are any.
std::optional<std::string> lost_commits(const LogState& log) {
  const auto furthest = std::ranges::max_element(log.members, {}, &Member::position);
  if (furthest == log.members.end() || furthest->position <= log.last.position) return std::nullopt;
  return fmt::format(
      "the log's database has lost commits: it ends at position {}, but {} had reached {}. No "
      "server leads until they are put back. See \"If the log loses commits\" in docs/replicas.md",
      log.last.position, furthest->url.empty() ? "a server" : furthest->url, furthest->position);
}

}  // namespace

void Replica::heartbeat() {
  const Result<EntryHead> known_last = copy_.last();
  const auto last = known_last ? std::optional(*known_last) : std::nullopt;
  const bool is_healthy = last && copy_.check_healthy();
  std::unique_lock lock(mutex_);
  const Duration sent_at = now();
  // An append that hangs, as on a dead disk, must not keep the others from taking over.
  const bool hangs = appending_since_ && sent_at - *appending_since_ > 3 * options_.timing.give_up;
  if (!last || hangs) step_down();
  const Member self = next_announcement(last, is_healthy, sent_at);
  const std::uint64_t term = terms_led_;
  lock.unlock();

  Result<LogState> log = announce(self);

  lock.lock();
  log_problem_ = log ? std::nullopt : std::optional(log.error().message);
  is_observation_new_ = log.has_value();
  if (!log) return detector_.interrupt();
  if (observed_ && has_gone_back(observed_->log, *log)) {
    detector_.interrupt();
    step_down();
  }
  observed_ = Observation{*std::move(log), last, now()};
  detector_.observe(observed_->log, observed_->at);
  if (is_leader_ && self.claims_lead && term == terms_led_) renew_lease(*observed_, sent_at);
  // The others must learn that a fence of this server's is void, even if it cannot apply that one.
  if (!is_leader_ && (!appending_since_ || hangs) && observed_->log.last.leader == id_)
    epoch_ = observed_->log.last.epoch;
}

// This member's position would stop every election in another store's log, so no row is left there.
Result<LogState> Replica::announce(const Member& self) {
  std::optional<LogState> log;
  if (is_other_log_) log = TRY(log_.inspect());
  if (!log || log->id == options_.log_id) log = TRY(log_.announce(self));
  is_other_log_ = log->id != options_.log_id;
  if (!is_other_log_) return *std::move(log);
  std::unique_lock lock(mutex_);
  step_down();
  lock.unlock();
  if (find_member(*log, id_) != nullptr) TRY(log_.forget(id_, self.beat));
  return Error{ErrorCode::kUnavailable,
               fmt::format("{} now holds the log of another store", log_.address())};
}

Member Replica::next_announcement(const std::optional<EntryHead>& last, bool is_healthy,
                                  Duration now) {
  const bool has_caught_up = last && (!observed_ || last->position >= observed_->log.last.position);
  if (has_caught_up) caught_up_at_ = now;
  const auto lag = std::chrono::duration_cast<std::chrono::milliseconds>(now - caught_up_at_);
  // A copy that is being opened again, as after a failed commit, may have entries that the log
  // lost.
  const Member* before = observed_ ? find_member(observed_->log, id_) : nullptr;
  const std::uint64_t position_before = before == nullptr ? 0 : before->position;
  const std::uint64_t position =
      std::max(last ? last->position : position_before, written_position_.load());
  return {.id = id_,
          .beat = ++beat_,
          .url = url_,
          // The position of a copy that has diverged would stop every election.
          .position = standing_ == Standing::kDiverged ? 0 : position,
          .lag_ms = static_cast<std::uint64_t>(lag.count()),
          .epoch = epoch_,
          .claims_lead = is_leader_,
          .is_ready = is_healthy && standing_ == Standing::kAgrees};
}

// The claim was stored before the log was read. So the writer of any later fence sees the claim,
// and waits until this lease has ended.
void Replica::renew_lease(const Observation& seen, Duration sent_at) {
  const EntryHead& last = seen.log.last;
  if (last.leader != id_ || last.epoch != epoch_ || !seen.own_last ||
      last.position < seen.own_last->position) {
    return step_down();
  }
  Duration start = sent_at;
  for (const Member& member : seen.log.members) {
    if (member.id != id_ && member.claims_lead)
      start = std::max(start, detector_.lease_end_of(member.id));
  }
  lease_start_ = std::min(start, lease_start_.load());
  lease_end_ = sent_at + options_.timing.lease * 9 / 10;  // the rest is for the drift of clocks
}

void Replica::step_down() {
  lease_end_ = Duration::min();
  lease_start_ = Duration::max();
  is_leader_ = false;
}

bool Replica::holds_lease() const {
  return read_barrier().has_value();
}

std::optional<EntryHead> Replica::read_barrier() const {
  const Duration start = lease_start_;
  if (start == Duration::max()) return std::nullopt;
  const Duration end = lease_end_;
  // A recovery can take the copy back behind this leader's own commits.
  const std::uint64_t written = written_position_;
  const Result<EntryHead> last = copy_.last();
  if (!last || last->position < written) return std::nullopt;
  // All of that is of one lease if its start has not changed.
  const Duration time = now();
  if (time < start || time >= end || start != lease_start_.load()) return std::nullopt;
  return *last;
}

bool Replica::is_live(const Member& member) const {
  return detector_.silence_of(member.id) < options_.timing.lease;
}

bool Replica::may_take_over(const LogState& log) const {
  // After a failure of the database, the others get time to put back what it may have lost.
  if (!may_lead_ || !detector_.has_steady_contact() || lost_commits(log)) return false;
  // The detector knows only the members of the latest observation, which may be newer than `log`.
  const LogState& latest = observed_.value().log;
  if (latest.last != log.last) return false;
  const Member* leader = find_member(latest, latest.last.leader);
  if (leader == nullptr || leader->id == id_ || !is_live(*leader)) return true;
  return leader->epoch == latest.last.epoch && !leader->claims_lead;
}

void Replica::lead() {
  const Result<EntryHead> last = copy_.last();
  const bool is_healthy = copy_.check_healthy().has_value();
  std::unique_lock lock(mutex_);
  if (!last || *last != written_) return step_down();
  if (!std::exchange(is_observation_new_, false) || !observed_) return;
  std::vector<Member> gone;
  for (const Member& member : observed_->log.members) {
    if (member.id == id_) continue;
    if (!is_healthy && member.is_ready && is_live(member)) return step_down();
    // A server that starts later could not tell that this claim has run out, and would wait for it.
    const bool has_void_claim =
        member.claims_lead && !is_live(member) && now() >= lease_start_.load();
    if (has_void_claim || detector_.silence_of(member.id) > options_.timing.forget)
      gone.push_back(member);
  }
  lock.unlock();
  // A failure changes nothing, and is tried again after the next heartbeat.
  for (const Member& member : gone) static_cast<void>(log_.forget(member.id, member.beat));
}

bool Replica::leave() {
  const bool had_lease = holds_lease();
  std::unique_lock lock(mutex_);
  may_lead_ = false;
  step_down();
  // While its row stays, no server leads without the commits that only this copy has.
  if (standing_ == Standing::kAhead || log_problem_) return false;
  const auto is_other = [this](const Member& one) { return one.id != id_ && is_live(one); };
  const bool was_alone =
      had_lease && observed_ && std::ranges::none_of(observed_->log.members, is_other);
  lock.unlock();
  return mend_before_leaving() && log_.forget(id_, beat_) && was_alone;
}

// The log may have lost entries since the last heartbeat. It fails if this member's row must stay.
Result<> Replica::mend_before_leaving() {
  heartbeat();
  std::unique_lock lock(mutex_);
  if (log_problem_) return Error{ErrorCode::kUnavailable, *log_problem_};
  const Observation seen = observed_.value();
  lock.unlock();
  const Member* self = find_member(seen.log, id_);
  if (self == nullptr || self->position <= seen.log.last.position) return {};
  if (seen.own_last) TRY(mend(seen.log.last, *seen.own_last));
  return Error{ErrorCode::kUnavailable, "the log had lost entries of this copy"};
}

void Replica::allow_leading() {
  const std::scoped_lock lock(mutex_);
  may_lead_ = true;
}

void Replica::set_url(std::string url) {
  const std::scoped_lock lock(mutex_);
  url_ = std::move(url);
}

ReplicaStatus Replica::status() const {
  const std::scoped_lock lock(mutex_);
  const bool agrees = standing_ == Standing::kAgrees;
  ReplicaStatus status{
      .id = id_,
      .standing = standing_,
      .problem = agrees && (log_problem_ || is_leader_) ? log_problem_ : follow_problem_,
      .terms_led = terms_led_,
      .mended_entries = mended_entries_};
  if (!observed_) return status;
  LogState& log = status.log.emplace(observed_->log);
  std::erase_if(log.members, [this](const Member& member) { return !is_live(member); });
  const Member* leader = find_member(log, log.last.leader);
  if (leader != nullptr && leader->claims_lead) status.leader = *leader;
  if (!status.leader && !status.problem) status.problem = lost_commits(observed_->log);
  return status;
}

}  // namespace orderbase::replication
