#include "cluster/read_barrier.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>

#include <fmt/core.h>
#include <pthread.h>

#include "base/text.h"
#include "base/threads.h"
#include "cluster/retries.h"
#include "json/document.h"
#include "json/fields.h"
#include "json/writer.h"
#include "kv/failures.h"

namespace orderbase::cluster {
namespace {

using replication::EntryHead;
using std::chrono::steady_clock;

constexpr std::chrono::seconds kBarrierTimeout(2);
constexpr std::chrono::milliseconds kBarrierRetry(25);
// A server that is not ready gets no readers, so it must find out by itself that it is ready again.
constexpr std::chrono::milliseconds kBarrierProbe(250);
// After an outage the oldest reader is always about to time out. That must not cut every wait for
// the log short.
constexpr std::chrono::seconds kLeastReplayWait(1);

}  // namespace

std::string encode_barrier(const EntryHead& barrier, Timestamp now) {
  std::string text;
  json::Writer out(text);
  out.begin_object().key("barrier").string(to_hex(barrier.encode()));
  out.key("now").number(now).end_object();
  return text;
}

ReadBarrier::ReadBarrier(Runner& runner, LeaderWatch& watch, client::Credentials credentials)
    : runner_(runner),
      watch_(watch),
      leader_(std::move(credentials), {.connect = kBarrierTimeout, .silence = kBarrierTimeout}),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void ReadBarrier::add_reader(Done done) {
  std::unique_lock lock(mutex_);
  if (has_stopped_) {
    lock.unlock();
    return done(server_is_stopping());
  }
  arrived_.push_back({std::move(done), steady_clock::now() + kLeaderWait});
  lock.unlock();
  has_readers_.notify_one();
}

Result<> ReadBarrier::check_working() const {
  const std::scoped_lock lock(mutex_);
  return last_answer_;
}

void ReadBarrier::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "barrier");
  constexpr auto kAll = LeaderWatch::Deadline::max();
  while (take_readers(stop)) {
    const auto deadline =
        taken_.empty() ? steady_clock::now() + kLeaderWait : taken_.front().deadline;
    const Result<> reached = reach_barrier(deadline, stop);
    const bool is_final = reached || !watch_.check_standing();
    answer_readers(reached, is_final ? kAll : steady_clock::now());
    if (!is_final) pause_for(kBarrierRetry, stop);
  }
  answer_readers(server_is_stopping(), kAll);
}

// Returns false after a stop, from when on no reader is added.
bool ReadBarrier::take_readers(const std::stop_token& stop) {
  const auto has_any = [this] { return !arrived_.empty() || !taken_.empty(); };
  std::unique_lock lock(mutex_);
  if (last_answer_) {
    has_readers_.wait(lock, stop, has_any);
  } else {
    has_readers_.wait_for(lock, stop, kBarrierProbe, has_any);
  }
  std::ranges::move(arrived_, std::back_inserter(taken_));
  arrived_.clear();
  has_stopped_ = stop.stop_requested();
  return !has_stopped_;
}

Result<> ReadBarrier::reach_barrier(LeaderWatch::Deadline deadline, const std::stop_token& stop) {
  const Term term = TRY(watch_.await_term(deadline, stop));
  if (term.leader.is_self) return {};
  const Result<EntryHead> barrier = ask_leader(term, stop);
  if (!barrier) {
    return watch_.explain(fmt::format("the leader, which advertises {}, does not confirm reads: {}",
                                      term.leader.url, barrier.error().message));
  }
  const replication::Replica& replica = runner_.replica();
  if (replica.has_reached(*barrier)) return {};
  runner_.read_now();
  bool has_reached = false;
  watch_.wait_until(std::max(deadline, steady_clock::now() + kLeastReplayWait), stop, [&] {
    has_reached = replica.has_reached(*barrier);
    return has_reached || term.ended.stop_requested() || !watch_.check_standing();
  });
  if (has_reached) return {};
  return watch_.explain("this server has not caught up with the leader yet");
}

Result<EntryHead> ReadBarrier::ask_leader(const Term& term, const std::stop_token& stop) {
  const std::string body = TRY(leader_.request(term, "GET", "/internal/barrier", {}, stop));
  const json::Document reply = TRY(json::Document::parse(body));
  const std::string barrier = TRY(json::text_member(reply.root(), "barrier"));
  const std::uint64_t now = TRY(json::count_member(reply.root(), "now"));
  clock_offset_ = static_cast<Timestamp>(now) - system_time();
  return kv::guarded<EntryHead>([&] { return EntryHead::decode(from_hex(barrier).value_or("")); });
}

void ReadBarrier::answer_readers(const Result<>& outcome, LeaderWatch::Deadline due_by) {
  const auto is_one_due = [&] { return !taken_.empty() && taken_.front().deadline <= due_by; };
  if (outcome || is_one_due()) {
    const std::scoped_lock lock(mutex_);
    last_answer_ = outcome;
  }
  for (; is_one_due(); taken_.pop_front()) taken_.front().done(outcome);
}

}  // namespace orderbase::cluster
