#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "store/sharded/derived.h"
#include "store/sharded/heads.h"
#include "store/sharded/shards.h"

namespace orderbase::sharded {

// Brings some shards what the others' journals have for them: sellers' copies, lists and ledgers,
// and the lookup by ref. Each target stores how far it has come with the last rows of a delivery,
// and takes only versions above its own. So any number of couriers may serve it, however stale.
class Courier {
 public:
  struct Round {
    std::size_t changes = 0;
    Timestamp oldest = kLatestTime;  // of those changes
    bool is_behind = false;          // there was more than one round takes
    std::optional<Error> failure;    // of a source or a target, which held up no other
  };

  Courier(const Shards& shards, const std::vector<Shard>& targets);

  Round deliver(const LastChanges& ends);
  bool has_reached(const LastChanges& ends) const;
  // Notices a source that has gone back, and has had no write since. Throws a Failure.
  void check_not_ahead(const LastChanges& ends);

 private:
  struct Parcel {
    Site site;
    std::shared_ptr<const Order> order;
  };

  struct Target {
    Shard shard;
    std::vector<Mark> saved;    // by source; empty until it has been read
    std::vector<Mark> reached;  // further, where there was nothing to deliver
    SteadyClock::time_point synced_at;
    SteadyClock::time_point failed_at;
    std::vector<Parcel> parcels;
  };
  using Targets = std::vector<Target*>;
  struct Haul;

  Targets ready_targets(Round& round);
  void load(Target& target) const;
  Mark collect(Shard source, const Mark& from, const Mark& end, std::size_t limit,
               const Targets& targets, Round& round);
  void check_stored_marks(Shard source, const Targets& targets, std::uint64_t missing_until) const;
  void hand_over(Target& target, const std::vector<Mark>& reached) const;
  bool deliver_part(const Target& target, std::span<const Parcel> parcels,
                    std::vector<Mark>* marks) const;
  void post_parcels(Transaction& transaction, std::span<const Parcel> parcels) const;

  const Shards* shards_;
  std::vector<Target> targets_;
  Shard turn_ = 0;
  std::size_t round_bytes_ = 0;
};

// Delivers all that the targets lack up to `ends`. Throws if it cannot, or not by the deadline.
void catch_up(const Shards& shards, const std::vector<Shard>& targets, const LastChanges& ends,
              SteadyClock::time_point deadline, const std::stop_token& stop = {});
// The same for all shards, up to the present.
void catch_up_all(const Shards& shards, Heads& heads, const std::stop_token& stop);

}  // namespace orderbase::sharded
