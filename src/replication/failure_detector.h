#pragma once

#include <chrono>
#include <cstdint>
#include <map>

#include "replication/shared_log.h"

namespace orderbase::replication {

// A time on this machine's monotonic clock, or the difference of two.
using Duration = std::chrono::nanoseconds;

// Tells from successive states of the log how long each member has been silent. It compares no
// clocks of different machines.
class FailureDetector {
 public:
  explicit FailureDetector(Duration lease) : lease_(lease), contact_(lease) {}

  // `now` must be taken after the state was read.
  void observe(const LogState& state, Duration now);
  // The log did not answer, so the others may have been unable to announce themselves too.
  void interrupt();

  // Counts only the time for which this server was running, and the log answering it.
  Duration silence_of(std::uint64_t member_id) const;
  // Whether the log has answered for a lease since it failed, or for three if a member is not back.
  bool has_steady_contact() const { return contact_ >= lease_; }
  // By this time, any lease that the member got with an observed announcement has ended.
  Duration lease_end_of(std::uint64_t member_id) const;

 private:
  struct Sighting {
    std::uint64_t beat;
    Duration changed_at;
    Duration silence;
  };

  Duration lease_;
  Duration contact_;
  Duration observed_at_{};
  std::map<std::uint64_t, Sighting> members_;
};

}  // namespace orderbase::replication
