#include "cluster/leader_watch.h"

#include <tuple>
#include <utility>

#include "cluster/retries.h"

namespace orderbase::cluster {
namespace {

std::optional<Term> term_known_to(const replication::Replica& replica) {
  const replication::ReplicaStatus status = replica.status();
  if (!status.leader) return std::nullopt;
  const replication::Member& leader = *status.leader;
  const bool is_self = leader.id == status.id;
  if (is_self ? !replica.holds_lease() : leader.url.empty()) return std::nullopt;
  return Term{{leader.id, leader.url, is_self}, leader.epoch};
}

bool is_same_term(const std::optional<Term>& one, const std::optional<Term>& other) {
  if (!one || !other) return !one && !other;
  return std::tie(one->leader.id, one->leader.url, one->epoch) ==
         std::tie(other->leader.id, other->leader.url, other->epoch);
}

}  // namespace

void LeaderWatch::update() {
  current_term();
  const std::scoped_lock lock(mutex_);
  ++changes_;
  changed_.notify_all();
}

// It asks the replica each time, because a lease lapses without a change being reported.
std::optional<Term> LeaderWatch::current_term() {
  const std::scoped_lock lock(mutex_);
  std::optional<Term> latest = term_known_to(runner_->replica());
  if (is_same_term(latest, term_)) return term_;
  std::exchange(term_end_, std::stop_source()).request_stop();
  if (latest) latest->ended = term_end_.get_token();
  term_ = std::move(latest);
  return term_;
}

Result<Term> LeaderWatch::await_term(Deadline deadline, const std::stop_token& stop) {
  std::optional<Term> term;
  wait_until(deadline, stop, [&] {
    term = current_term();
    return term || !check_standing();
  });
  TRY(check_standing());
  if (term) return *std::move(term);
  return stop.stop_requested() ? server_is_stopping() : why_no_leader();
}

bool LeaderWatch::wait_until(Deadline deadline, const std::stop_token& stop,
                             const std::function<bool()>& condition) {
  std::unique_lock lock(mutex_);
  for (;;) {
    const std::uint64_t seen = changes_;
    lock.unlock();
    if (condition()) return true;
    lock.lock();
    if (!changed_.wait_until(lock, stop, deadline, [&] { return changes_ != seen; })) return false;
  }
}

Result<> LeaderWatch::check_standing() const {
  using enum replication::Standing;
  const replication::ReplicaStatus status = runner_->replica().status();
  if (status.standing != kDiverged && status.standing != kTrimmedPast) return {};
  return Error{ErrorCode::kUnavailable, status.problem.value_or("this copy cannot follow the log")};
}

Error LeaderWatch::explain(std::string symptom) const {
  const std::optional<std::string> problem = runner_->replica().status().problem;
  return {ErrorCode::kUnavailable,
          problem ? "this server cannot follow the log: " + *problem : std::move(symptom)};
}

Error LeaderWatch::why_no_leader() const {
  const replication::ReplicaStatus status = runner_->replica().status();
  if (!status.leader) return explain("no server leads at the moment");
  return explain(status.leader->id == status.id
                     ? "this server leads, but the log's database has not renewed its lease"
                     : "the leader is starting, and does not listen yet");
}

}  // namespace orderbase::cluster
