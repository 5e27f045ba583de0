#include "cluster/local_node.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <utility>

#include <fmt/core.h>

#include "base/log.h"
#include "cluster/retries.h"
#include "kv/recovery.h"
#include "store/embedded/folder/replica_state.h"
#include "store/embedded/open.h"
#include "store/embedded/replica/local_copy.h"

namespace orderbase::cluster {
namespace {

constexpr std::chrono::seconds kCatchUpReport(10);
constexpr std::chrono::seconds kAnnouncementWait(1);

LeaderWatch::Deadline deadline_in(std::chrono::seconds time) {
  return std::chrono::steady_clock::now() + time;
}

// As the log last showed it.
std::optional<replication::Member> own_member(const replication::ReplicaStatus& status) {
  if (!status.log) return std::nullopt;
  const auto own = std::ranges::find(status.log->members, status.id, &replication::Member::id);
  return own == status.log->members.end() ? std::nullopt : std::optional(*own);
}

}  // namespace

Result<std::unique_ptr<LocalNode>> LocalNode::start(replication::SharedLog& log,
                                                    const NodeOptions& options,
                                                    const std::stop_token& stop) {
  JoinedCopy joined = TRY(join(log, options.store, options.tls, stop));
  auto copy = embedded::open_copy(options.store, joined.database);
  if (!copy) return with_rejoining_advice(std::move(copy.error()));
  return std::make_unique<LocalNode>(log, options, std::move(joined), *std::move(copy));
}

LocalNode::LocalNode(replication::SharedLog& log, const NodeOptions& options, JoinedCopy joined,
                     std::unique_ptr<replication::Copy> copy)
    : log_(log),
      store_options_(options.store),
      joined_(std::move(joined)),
      credentials_{.token = joined_.log.secret, .tls = options.tls},
      copy_(std::move(copy)),
      runner_(*joined_.database, log, *copy_,
              {.log_id = joined_.log.id, .recent_bytes = options.recent_bytes},
              [this] { watch_.update(); }),
      barrier_(runner_, watch_, credentials_) {
  store_options_.shared_log = &log;
}

Result<std::unique_ptr<Store>> LocalNode::open_store(const std::stop_token& stop) {
  TRY(catch_up_with_log(stop));
  Result<std::unique_ptr<Store>> store = embedded::open_store(store_options_, database());
  if (!store) return with_rejoining_advice(std::move(store.error()));
  return store;
}

Result<> LocalNode::catch_up_with_log(const std::stop_token& stop) {
  std::optional<std::uint64_t> entries_left;
  const auto is_over = [&] {
    const std::optional<replication::LogState> log = status().log;
    if (const Result<replication::EntryHead> last = copy_->last(); log && last)
      entries_left = log->last.position - std::min(last->position, log->last.position);
    return entries_left == 0U || !watch_.check_standing();
  };
  while (!watch_.wait_until(deadline_in(kCatchUpReport), stop, is_over)) {
    if (stop.stop_requested()) return server_is_stopping();
    if (!entries_left) continue;
    log_info("Catching up with the log",
             {{"entries_left", static_cast<std::int64_t>(*entries_left)}});
  }
  return watch_.check_standing();
}

Result<> LocalNode::keep_trying(const std::function<Result<>()>& step,
                                const std::stop_token& stop) {
  for (Retries retries(stop);;) {
    const Result<> done = step();
    if (done) return {};
    TRY(watch_.check_standing());
    TRY(retries.pause_after(done.error()));
  }
}

void LocalNode::advertise(const std::string& url) {
  runner_.replica().set_url(url);
  watch_.wait_until(deadline_in(kAnnouncementWait), {}, [&] {
    const std::optional<replication::Member> own = own_member(status());
    return own && own->url == url;
  });
}

void LocalNode::stop() {
  barrier_.stop();
  if (!runner_.stop()) return;
  kv::Database& db = *database();
  const Result<> noted = db.recovery().while_open([&]() -> Result<> {
    embedded::ReplicaState state = embedded::read_replica_state(db).value();
    state.was_last = true;
    embedded::save_replica_state(db, store_options_.folder, state);
    return {};
  });
  if (!noted) log_warning("cannot note that this copy has every write: " + noted.error().message);
}

Result<> LocalNode::await_current(const std::stop_token& stop) {
  // Shared, because the answer may come after a stop.
  struct Answer {
    std::mutex mutex;
    std::condition_variable_any has_come;
    std::optional<Result<>> outcome;
  };
  const auto answer = std::make_shared<Answer>();
  when_current([answer](Result<> outcome) {
    const std::scoped_lock lock(answer->mutex);
    answer->outcome.emplace(std::move(outcome));
    answer->has_come.notify_one();
  });
  std::unique_lock lock(answer->mutex);
  if (!answer->has_come.wait(lock, stop, [&] { return answer->outcome.has_value(); }))
    return server_is_stopping();
  return *answer->outcome;
}

void LocalNode::when_current(std::function<void(Result<>)> done) {
  if (leads()) return done(Result<>());
  barrier_.add_reader(std::move(done));
}

Result<Node::Leader> LocalNode::await_leader(const std::stop_token& stop) {
  return TRY(watch_.await_term(deadline_in(kLeaderWait), stop)).leader;
}

std::optional<Node::Leader> LocalNode::leader() const {
  std::optional<Term> term = watch_.current_term();
  if (!term) return std::nullopt;
  return std::move(term->leader);
}

Result<std::string> LocalNode::barrier_reply() const {
  const std::optional<replication::EntryHead> barrier = runner_.replica().read_barrier();
  if (!barrier) return watch_.explain("this server does not lead at the moment");
  return encode_barrier(*barrier, system_time());
}

Result<> LocalNode::check_ready() const {
  if (leads()) return {};
  TRY(current_term());
  const replication::ReplicaStatus now = status();
  if (now.problem) return watch_.explain(*now.problem);
  // A read would time out before this server had reached its barrier.
  if (const auto own = own_member(now);
      own && std::chrono::milliseconds(own->lag_ms) > kLeaderWait) {
    return Error{ErrorCode::kUnavailable,
                 fmt::format("this server is {} seconds behind the log", own->lag_ms / 1000)};
  }
  return barrier_.check_working();
}

Result<Node::LogSize> LocalNode::log_size() {
  const std::optional<replication::LogState> log = status().log;
  if (!log) return watch_.explain("the log has not been read yet");
  if (log->last.position < log->first) return LogSize();
  const replication::EntryHead first = TRY(first_kept(log->first));
  // After a trim this leaves out the first entry's own bytes, which its head does not tell.
  const std::uint64_t trimmed_bytes = log->first == 1 ? 0 : first.total_bytes;
  return LogSize{.entries = log->last.position - log->first + 1,
                 .bytes = log->last.total_bytes - trimmed_bytes,
                 .oldest_at = first.at};
}

Result<replication::EntryHead> LocalNode::first_kept(std::uint64_t position) {
  const std::scoped_lock lock(first_mutex_);
  if (first_.position == position) return first_;
  // Metrics must not wait for a database that is known to be down.
  if (const auto problem = status().problem) return watch_.explain(*problem);
  const std::optional<replication::EntryHead> head = TRY(log_.read_head(position));
  if (!head) return Error{ErrorCode::kUnavailable, "the log has just been trimmed"};
  first_ = *head;
  return first_;
}

}  // namespace orderbase::cluster
