#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "replication/entry.h"

namespace orderbase::replication {

// One server's copy of the store: the changes of a log's entries up to some position. A crash or a
// failure may take it back to an earlier one.
class Copy {
 public:
  virtual ~Copy() = default;

  // These two are quick, and safe from any thread. The others are for one thread at a time.

  // The last entry whose changes it has. It fails while that is unknown.
  virtual Result<EntryHead> last() const = 0;
  // Fails while the copy could not take more changes, as when its disk is nearly full.
  virtual Result<> check_healthy() const = 0;

  // The changes that a new leader's fence carries.
  virtual Result<std::string> fence_changes() = 0;
  // A number that never falls along the log, by which the copy can later search for an entry.
  virtual std::uint64_t mark_after(std::string_view changes, std::uint64_t before) const = 0;

  // Both fail unless the first entry follows last(). apply() returns once readers see the changes.
  // apply_own() is for a commit of this server, whose committer shows it to them.
  virtual Result<> apply(std::span<const Entry> entries) = 0;
  virtual Result<> apply_own(const Entry& entry) = 0;
};

}  // namespace orderbase::replication
