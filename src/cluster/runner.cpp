#include "cluster/runner.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <pthread.h>

#include "base/log.h"
#include "base/threads.h"
#include "kv/recovery.h"

namespace orderbase::cluster {
namespace {

using std::chrono::milliseconds;

// A follower lets entries collect between two reads, since each read costs the database a query.
constexpr milliseconds kBusyReadInterval(10);
constexpr milliseconds kIdleReadInterval(50);
constexpr milliseconds kDeletionPause(10);
constexpr milliseconds kDeletionCheck(500);

Error not_leading() {
  return {ErrorCode::kUnavailable, "this server does not lead at the moment; try again"};
}

void log_changes(const replication::ReplicaStatus& before, const replication::ReplicaStatus& now) {
  if (now.problem && now.problem != before.problem)
    log_warning("this server cannot follow the log: " + *now.problem);
  if (!now.problem && before.problem) log_info("this server follows the log again");
  if (now.mended_entries > before.mended_entries) {
    log_warning(
        "the log's database had lost commits, and this server has put them back",
        {{"commits", static_cast<std::int64_t>(now.mended_entries - before.mended_entries)}});
  }
  if (!now.leader) return;
  const bool is_new = !before.leader || before.leader->epoch != now.leader->epoch;
  if (is_new && now.leader->id == now.id) log_info("this server leads");
  if (now.leader->id != now.id && !now.leader->url.empty() &&
      (is_new || before.leader->url.empty()))
    log_info("another server leads", {{"leader", now.leader->url}});
}

// Returns this server's URL if another has just announced it too. The row that a crash leaves
// behind has the same URL as well, but its beat no longer rises.
std::optional<std::string> shared_url(const replication::ReplicaStatus& before,
                                      const replication::ReplicaStatus& now) {
  using replication::Member;
  if (!before.log || !now.log) return std::nullopt;
  const auto own = std::ranges::find(now.log->members, now.id, &Member::id);
  if (own == now.log->members.end() || own->url.empty()) return std::nullopt;
  for (const Member& other : now.log->members) {
    if (other.id == now.id || other.url != own->url) continue;
    const auto earlier = std::ranges::find(before.log->members, other.id, &Member::id);
    if (earlier != before.log->members.end() && earlier->beat < other.beat) return own->url;
  }
  return std::nullopt;
}

}  // namespace

Runner::Runner(kv::Database& db, replication::SharedLog& log, replication::Copy& copy,
               const replication::ReplicaOptions& options, std::function<void()> on_change)
    : db_(db),
      log_(log),
      timing_(options.timing),
      replica_(log, copy, options),
      on_change_(std::move(on_change)) {
  db_.set_commit_log(*this);
  log_thread_ = std::jthread([this] { run_log(); });
  heartbeat_thread_ = std::jthread([this](const std::stop_token& stop) { run_heartbeats(stop); });
  deletion_thread_ = std::jthread([this](const std::stop_token& stop) { run_deletions(stop); });
}

Runner::~Runner() {
  stop();
}

bool Runner::stop() {
  if (const std::scoped_lock lock(mutex_); std::exchange(is_stopping_, true)) return false;
  log_has_work_.notify_one();
  log_thread_ = {};
  heartbeat_thread_ = {};
  const bool was_last = replica_.leave();
  deletion_thread_ = {};
  return was_last;
}

void Runner::read_now() {
  const std::scoped_lock lock(mutex_);
  must_read_ = true;
  log_has_work_.notify_one();
}

void Runner::beat_now() {
  const std::scoped_lock lock(mutex_);
  must_beat_ = true;
  beat_is_due_.notify_one();
}

Result<> Runner::check_open() const {
  if (replica_.holds_lease()) return {};
  return not_leading();
}

// The committer has decided on top of a commit that fails, so a recovery must build it again.
void Runner::commit(const kv::WriteBatch& batch) {
  Commit request{db_.encode(batch)};
  std::future<Result<>> done = request.done.get_future();
  std::unique_lock lock(mutex_);
  if (is_stopping_ || !replica_.is_leader()) {
    request.done.set_value(not_leading());
  } else {
    waiting_.push_back(std::move(request));
  }
  lock.unlock();
  log_has_work_.notify_one();
  const Result<> committed = done.get();
  if (committed) return;
  db_.recovery().report_failure(kv::Failure(committed.error().message, kv::Failure::Cause::kLog));
  throw kv::Failure(committed.error().message, kv::Failure::Cause::kLog);
}

// Following waits for the committers' threads. So none of them may be left waiting here, which
// holds because commit() checks the role under the same lock.
void Runner::run_log() {
  pthread_setname_np(pthread_self(), "log");
  for (milliseconds pause{};;) {
    std::unique_lock lock(mutex_);
    log_has_work_.wait_for(lock, pause,
                           [this] { return !waiting_.empty() || must_read_ || is_stopping_; });
    const bool was_leader = replica_.is_leader();
    const bool is_last_round = is_stopping_;
    const bool has_news = std::exchange(must_read_, false);
    std::vector<Commit> commits = std::exchange(waiting_, {});
    lock.unlock();

    if (!commits.empty()) commit_together(std::move(commits));
    if (is_last_round) return;
    const auto began = std::chrono::steady_clock::now();
    pause = kIdleReadInterval;
    if (was_leader) {
      if (has_news) replica_.lead();
    } else if (replica_.follow()) {
      on_change_();
      const auto took = std::chrono::steady_clock::now() - began;
      pause = kBusyReadInterval - std::chrono::duration_cast<milliseconds>(took);
    }
    if (replica_.is_leader() != was_leader) beat_now();
  }
}

// Orders, counters and Meta commit separately, and share an entry when they wait together.
void Runner::commit_together(std::vector<Commit> commits) {
  std::string changes = std::move(commits.front().changes);
  for (const Commit& next : std::span(commits).subspan(1)) changes += next.changes;
  const Result<> committed = replica_.commit(std::move(changes));
  for (Commit& one : commits) one.done.set_value(committed);
}

void Runner::run_heartbeats(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "heartbeat");
  bool has_warned_of_url = false;
  for (replication::ReplicaStatus before; !stop.stop_requested();) {
    const auto began = std::chrono::steady_clock::now();
    replica_.heartbeat();
    replication::ReplicaStatus status = replica_.status();
    log_changes(before, status);
    if (const auto url = shared_url(before, status); url && !std::exchange(has_warned_of_url, true))
      log_warning("another server has the same URL; give each its own --advertise",
                  {{"url", *url}});
    before = std::move(status);
    read_now();
    on_change_();
    // A new leader starts sooner if it sees at once that the last one has let go.
    const bool awaits_lease = replica_.is_leader() && !replica_.holds_lease();
    std::unique_lock lock(mutex_);
    beat_is_due_.wait_until(lock, stop, began + (awaits_lease ? timing_.retry : timing_.heartbeat),
                            [this] { return std::exchange(must_beat_, false); });
  }
}

void Runner::run_deletions(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "log-trim");
  std::uint64_t deleted_below = 1;
  for (milliseconds pause = kDeletionCheck; pause_for(pause, stop);) {
    pause = kDeletionCheck;
    const std::optional<replication::LogState> log = replica_.status().log;
    if (!replica_.holds_lease() || !log || log->first == deleted_below) continue;
    // The heartbeat reports a database that fails.
    const Result<bool> has_more = log_.delete_trimmed();
    if (has_more && *has_more) pause = kDeletionPause;
    if (has_more && !*has_more) deleted_below = log->first;
  }
}

}  // namespace orderbase::cluster
