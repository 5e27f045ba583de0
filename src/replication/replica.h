#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "replication/copy.h"
#include "replication/failure_detector.h"
#include "replication/recent_entries.h"
#include "replication/shared_log.h"

namespace orderbase::replication {

// All servers of a log must use the same lease.
struct Timing {
  Duration lease = std::chrono::seconds(2);
  Duration heartbeat = std::chrono::milliseconds(200);
  Duration retry = std::chrono::milliseconds(50);
  Duration give_up = std::chrono::seconds(5);  // an append whose outcome stays unknown
  Duration forget = std::chrono::minutes(1);   // a member that stays silent
};

// Everything through which a Replica is not deterministic, besides its log and its copy.
struct Environment {
  static Environment real();

  // It must run on while the process or the machine is suspended, and may drift by up to 5%.
  std::function<Duration()> monotonic;
  Clock wall;
  std::function<std::uint64_t()> random;
  std::function<void(Duration)> sleep;
};

struct ReplicaOptions {
  std::uint64_t log_id = 0;
  std::size_t recent_bytes = std::size_t{16} << 20;  // of entries kept to mend the log from
  Timing timing;
  Environment environment = Environment::real();
};

// How a copy relates to its log.
enum class Standing : std::uint8_t {
  kAgrees,
  kTrimmedPast,  // the log no longer has its next entry, so it must be replaced by a peer's
  kAhead,        // the log has lost entries that it has, and this server cannot put them back
  kDiverged,     // the log has other entries in the place of its own; this is final
};

struct ReplicaStatus {
  std::uint64_t id = 0;
  Standing standing = Standing::kAgrees;
  std::optional<std::string> problem;
  // As the last heartbeat that was answered found it. Silent members are left out.
  std::optional<LogState> log;
  std::optional<Member> leader;
  std::uint64_t terms_led = 0;
  std::uint64_t mended_entries = 0;
};

// One server's part in the protocol. Two threads drive it, and both block on the log:
//
// - One calls heartbeat() at the timing's interval.
// - The other calls lead() and commit() while is_leader(), and follow() otherwise.
//
// The other methods are quick, and safe from any thread.
class Replica {
 public:
  Replica(SharedLog& log, Copy& copy, ReplicaOptions options);

  // Announces this member, watches the others, and renews a leader's lease.
  void heartbeat();
  // Applies the log's next entries. With none left, it mends the log or takes over, if the last
  // heartbeat calls for that. Returns whether it applied any.
  bool follow();
  // Gives up the lead if this copy has failed, and forgets members that have gone.
  void lead();
  // Returns once the log and the copy have the changes. After an error they may be in the log or
  // not, and this server no longer leads.
  Result<> commit(std::string changes);
  // Gives up the lead for good, and removes this member from the log, so that another takes over
  // at once. Both threads must have stopped. Returns whether it led and no other member is left,
  // so that this copy has every write.
  bool leave();

  // It only follows until this is called.
  void allow_leading();
  void set_url(std::string url);

  // Whether its fence is the last, as far as it knows. Only follow() makes this true.
  bool is_leader() const { return is_leader_; }
  // Whether no other server can have acknowledged a write that this copy lacks.
  bool holds_lease() const;
  // For a follower's read: an entry at or after every acknowledged write. It needs the lease.
  std::optional<EntryHead> read_barrier() const;
  // Whether this copy shows all that a leader's read_barrier() covers. Once a later fence is
  // applied it stays false, and the new leader must be asked.
  bool has_reached(const EntryHead& barrier) const;

  ReplicaStatus status() const;

 private:
  // A heartbeat's answer, and the copy's last entry from before it was sent.
  struct Observation {
    LogState log;
    std::optional<EntryHead> own_last;
    Duration at;
  };

  Result<bool> apply_next(const EntryHead& last);
  Result<> act_on(const LogState& log, const EntryHead& last);
  Result<> mend(EntryHead log_last, const EntryHead& last);
  Result<> take_over(const EntryHead& last);
  Entry entry_after(const EntryHead& last, std::uint64_t epoch, std::string changes) const;
  Result<> append(const Entry& entry);
  Result<> commit_entry(std::string changes);
  void note_standing(Standing standing, const Result<>& outcome);

  Result<LogState> announce(const Member& self);
  Result<> mend_before_leaving();

  // These need the mutex.
  Member next_announcement(const std::optional<EntryHead>& last, bool is_healthy, Duration now);
  void renew_lease(const Observation& seen, Duration sent_at);
  void step_down();
  bool is_live(const Member& member) const;
  bool may_take_over(const LogState& log) const;

  Duration now() const { return options_.environment.monotonic(); }

  SharedLog& log_;
  Copy& copy_;
  const ReplicaOptions options_;
  const std::uint64_t id_;

  // For the thread that follows and commits.
  RecentEntries recent_;
  EntryHead written_;  // a leader's last entry

  // Changed under the mutex.
  std::atomic<bool> is_leader_ = false;
  std::atomic<Duration> lease_start_{Duration::max()};
  std::atomic<Duration> lease_end_{Duration::min()};
  std::atomic<std::uint64_t> written_position_ = 0;

  mutable std::mutex mutex_;
  FailureDetector detector_;
  std::optional<Observation> observed_;
  bool is_observation_new_ = false;
  std::string url_;
  std::uint64_t beat_ = 0;
  std::uint64_t epoch_ = 0;
  std::uint64_t terms_led_ = 0;
  std::uint64_t mended_entries_ = 0;
  bool may_lead_ = false;
  bool is_other_log_ = false;
  std::optional<Duration> appending_since_;
  Duration caught_up_at_;
  Standing standing_ = Standing::kAgrees;
  std::optional<std::string> log_problem_;
  std::optional<std::string> follow_problem_;
};

}  // namespace orderbase::replication
