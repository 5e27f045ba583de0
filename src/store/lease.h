#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "json/value.h"
#include "json/writer.h"
#include "store/meta.h"

// Leases give a job to one process at a time, and pass it on when that process dies.
namespace orderbase {

// Every `now` must come from the clock of the store that keeps the lease, because the clocks of
// different machines disagree. The caller must read and change a lease in one atomic step.
//
// A holder that stalls can outlive its lease without knowing it. So whatever a holder does must be
// harmless when done twice, or must be written in the same atomic step as the lease.
struct Lease {
  std::string holder;
  Timestamp expires = 0;  // exclusive

  bool is_live(Timestamp now) const { return expires > now; }
  // A holder may take its own lease again, also after it has expired.
  bool is_free_for(std::string_view candidate, Timestamp now) const {
    return holder == candidate || !is_live(now);
  }

  void take(std::string new_holder, Timestamp now, Timestamp term_ms);
  // Extends the lease to a full term, but only once a fifth of the term has passed. An earlier call
  // changes nothing, so the caller has nothing to write.
  void renew(Timestamp now, Timestamp term_ms);
  void release(Timestamp now) { expires = now; }
};

// Returns "host:pid/number", which differs for each call, also within one process.
std::string unique_lease_holder();

// A lease is stored as the members "holder" and "expires" of a JSON object.
void write_lease(json::Writer& out, const Lease& lease);
Result<Lease> read_lease(json::Value object);

// The timing of the leases that servers keep in Meta.
inline constexpr Timestamp kMetaLeaseTermMs = 5'000;
inline constexpr std::chrono::milliseconds kMetaLeaseRenewal(1'000);

// Milliseconds on this machine's monotonic clock.
Timestamp monotonic_time();

// A Meta record that holds a lease together with its holder's state, such as a cursor. One
// compare-and-set writes both, so a holder that was replaced cannot overwrite its successor's
// state. It is for one thread.
class LeasedRecord {
 public:
  // The state lives in the caller's object, and is stored as further members of the record.
  struct State {
    std::uint64_t format = 0;  // the one that `write` produces; a newer record is refused
    // try_take() calls it, even if the record is missing or another holder has the lease.
    std::function<Result<>(const MetaRecord&)> read;
    std::function<void(json::Writer&)> write;
  };

  // `local_clock` only decides when a renewal is due.
  LeasedRecord(Meta& meta, std::string key, State state, Clock local_clock = monotonic_time);

  // Reads the state, and takes the lease. Returns false if another holder has it.
  Result<bool> try_take();
  // Saves the state and renews the lease. Fails with kVersionConflict once it has been taken over.
  Result<> save();
  // Calls save() if kMetaLeaseRenewal has passed since the last write, and is cheap otherwise.
  Result<> save_if_due();
  // Saves the state and frees the lease, unless it has been taken over. If the store fails, the
  // lease expires by itself, and the next holder starts from the state that was saved last.
  void release();

  // These show the record as it was last read or written.
  const Lease& lease() const { return lease_; }
  bool is_holder() const { return lease_.holder == holder_; }
  std::string holder_process() const;  // "host:pid"
  Timestamp now() const { return now_; }

 private:
  enum class Action : std::uint8_t { kTake, kRenew, kRelease };

  // Returns false if the stored lease does not allow the action.
  Result<bool> update(Action action);

  Meta* meta_;
  std::string key_;
  State state_;
  Clock local_clock_;
  std::string holder_ = unique_lease_holder();
  Lease lease_;
  Timestamp now_ = 0;
  Timestamp written_at_ = 0;  // on the local clock
};

}  // namespace orderbase
