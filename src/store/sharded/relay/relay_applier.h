#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "store/sharded/derived_rows.h"
#include "store/sharded/tables/heads.h"
#include "store/sharded/tables/shards.h"

namespace orderbase::sharded {

// Reads the journals of all shards (the sources), and writes the rows that they imply into some
// shards (the targets): all the rows that are not the buyer's. A target commits
// its marks with the last rows of a delivery, and ignores states that are no later than its own. So
// any number of appliers may serve it, even stale ones. For one thread at a time.
class RelayApplier {
 public:
  struct Round {
    std::size_t changes = 0;
    Timestamp oldest = kLatestTime;  // the time of the oldest of those changes
    bool is_behind = false;          // more changes are waiting
    std::optional<Error> failure;    // a source or target failed; the others went on
  };

  RelayApplier(const Shards& shards, const std::vector<Shard>& targets);

  // Runs one round, which delivers a bounded number of the changes up to `ends`.
  Round deliver(const LastChanges& ends);
  bool has_reached(const LastChanges& ends) const;
  // Detects a source that has lost changes and has not been written since. Throws a Failure.
  void check_not_ahead(const LastChanges& ends);

 private:
  // An order whose rows for one owner are due at a target.
  struct RelayRecord {
    RowOwner owner;
    std::shared_ptr<const Order> order;
  };

  struct Target {
    Shard shard;
    std::vector<JournalMark> saved;    // the stored marks, by source; empty until loaded
    std::vector<JournalMark> reached;  // ahead of `saved` where there was nothing to deliver
    SteadyClock::time_point synced_at;
    SteadyClock::time_point failed_at;
    std::vector<RelayRecord> records;
  };
  using Targets = std::vector<Target*>;
  struct SourceBatch;

  Targets ready_targets(Round& round);
  void load(Target& target) const;
  JournalMark collect(Shard source, const JournalMark& from, const JournalMark& end,
                      std::size_t limit, const Targets& targets, Round& round);
  void check_stored_marks(Shard source, const Targets& targets, std::uint64_t missing_until) const;
  void deliver_to(Target& target, const std::vector<JournalMark>& reached) const;
  bool deliver_part(const Target& target, std::span<const RelayRecord> records,
                    std::vector<JournalMark>* marks) const;
  void apply_records(Transaction& transaction, Shard shard,
                     std::span<const RelayRecord> records) const;

  const Shards* shards_;
  std::vector<Target> targets_;
  Shard next_source_ = 0;
  std::size_t round_bytes_ = 0;
};

// Delivers everything up to `ends` that the targets lack. Throws on a failure or at the deadline.
void catch_up(const Shards& shards, const std::vector<Shard>& targets, const LastChanges& ends,
              SteadyClock::time_point deadline, const std::stop_token& stop = {});
// Does the same from one source to one target, up to the source's current head.
void catch_up_from(const Shards& shards, Heads& heads, Shard source, Shard target,
                   const std::stop_token& stop = {});
// Does the same for all shards, up to their current heads.
void catch_up_all(const Shards& shards, Heads& heads, const std::stop_token& stop);

}  // namespace orderbase::sharded
