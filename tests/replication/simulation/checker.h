#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "replication/replica.h"
#include "replication/simulation/history.h"
#include "replication/simulation/scheduler.h"

namespace orderbase::replication::simulation {

inline constexpr std::string_view kLostWrite = "lost write";
inline constexpr std::string_view kDoubledWrite = "doubled write";
inline constexpr std::string_view kStaleRead = "stale read";
inline constexpr std::string_view kTwoLeases = "two leases";
inline constexpr std::string_view kTwoHistories = "two histories";
inline constexpr std::string_view kFalseAlarm = "false alarm";
inline constexpr std::string_view kNoProgress = "no progress";
inline constexpr std::string_view kException = "exception";

// The first of each kind.
using Violations = std::map<std::string_view, std::string>;

// Judges a run by what the database stored and what the clients were told.
//
// It excuses nothing until the log has had a loss that the servers may be unable to mend. Leases
// and reads are then in doubt until a lease after the log is whole again, or has gone on without
// the lost entries. In the second case their writes are abandoned, and no longer required.
class Checker {
 public:
  // When a read began, and how many writes had been acknowledged by then.
  struct Moment {
    Duration time;
    std::size_t acknowledged;
  };

  explicit Checker(const Scheduler& scheduler) : scheduler_(scheduler) {}

  void on_stored(const Entry& entry);
  void on_loss(std::uint64_t last_kept, bool must_be_mended);
  void on_applied(const History& copy);
  void on_acknowledged(Write write) { acknowledged_.push_back(write); }
  void on_read(const Moment& began, const History& shown);
  void on_leases(int holders);
  void on_standing(Standing standing);
  void check_no_write_is_lost();
  void report(std::string_view kind, std::string_view detail);

  Moment moment() const { return {scheduler_.now(), acknowledged_.size()}; }
  std::size_t acknowledged() const { return acknowledged_.size(); }
  std::uint64_t log_end() const { return log_end_; }
  bool excuses_losses() const { return excuses_losses_; }
  // Whether the copy has exactly the entries that the log must have.
  bool is_complete(const History& copy) const;
  const Violations& violations() const { return violations_; }

 private:
  void fork_at(std::uint64_t position);
  void begin_doubt();
  bool was_in_doubt_since(Duration time) const;
  bool is_abandoned(Write write) const;

  const Scheduler& scheduler_;
  History history_;  // with the entries that are trimmed, or lost and not yet replaced
  std::uint64_t log_end_ = 0;
  std::unordered_set<std::uint64_t> stored_tags_;
  std::vector<Write> acknowledged_;
  std::unordered_set<Write> replaced_;
  bool has_lost_ = false;
  bool excuses_losses_ = false;
  bool has_forked_ = false;
  Duration doubt_end_{};
  Violations violations_;
};

}  // namespace orderbase::replication::simulation
