#pragma once

#include <cstdint>
#include <string>

#include "store/lease.h"
#include "store/queries.h"
#include "store/sharded/engine/failure.h"
#include "store/sharded/engine/rows.h"

namespace orderbase::sharded {

// How far a verify has come.
struct VerifyProgress {
  std::string kind;  // only a verify of the same kind resumes from here; empty once it has ended
  std::uint64_t step = 0;
  Key after;
  std::string cursor;  // these two are cursors of the feed
  std::string until;
  VerifyReport report;
};

// A verify's progress, kept in Meta under a lease, so that one server at a time runs the verify and
// any server can resume it. Errors are thrown as Failure.
class Checkpoint {
 public:
  // Takes the lease and loads the progress. Throws kOverloaded if another verify holds the lease.
  Checkpoint(Meta& meta, std::string key);
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  // Saves the progress and releases the lease.
  ~Checkpoint() { record_.release(); }

  // Saves the progress and renews the lease, at most once a second.
  void save_if_due();

  VerifyProgress progress;
  // The changes before this cursor have been checked.
  std::string checked;

 private:
  Result<> read_state(const MetaRecord& record);
  void write_state(json::Writer& out) const;

  LeasedRecord record_;
};

}  // namespace orderbase::sharded
