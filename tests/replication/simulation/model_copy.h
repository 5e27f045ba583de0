#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "replication/copy.h"
#include "replication/simulation/world.h"

namespace orderbase::replication::simulation {

inline void lose_unsynced_entries(World& world, Machine& machine) {
  const std::uint64_t unsynced = machine.disk.size() - machine.synced;
  machine.synced += world.random.next() % (unsynced + 1);
  if (machine.synced < machine.disk.size()) world.count("unsynced entries lost");
  machine.disk.truncate(machine.synced);
}

// The recovery from a failed write of the disk, while the server runs.
inline void reopen_copy(World& world, Machine& machine, Duration length) {
  world.count("copy reopened");
  lose_unsynced_entries(world, machine);
  ++machine.reopenings;
  machine.reopening_until = world.fault_for(length);
}

// A copy that keeps whole entries on a machine's disk, and syncs them now and then.
class ModelCopy final : public Copy {
 public:
  ModelCopy(World& world, Machine& machine, Step step)
      : world_(world), machine_(machine), step_(std::move(step)) {}

  Result<EntryHead> last() const override {
    step_(Call::kAskCopy, When::kBefore);
    Result<EntryHead> head = stored_last();
    step_(Call::kAskCopy, When::kAfter);
    return head;
  }

  Result<> check_healthy() const override {
    step_(Call::kAskCopy, When::kBefore);
    TRY(stored_last());
    if (world_.now() >= machine_.unhealthy_until) return {};
    world_.count("unhealthy disk");
    return Error{ErrorCode::kDiskFull, "the disk is nearly full"};
  }

  Result<std::string> fence_changes() override {
    TRY(last());
    return std::string();
  }

  std::uint64_t mark_after(std::string_view changes, std::uint64_t before) const override {
    return before + changes.size();
  }

  Result<> apply(std::span<const Entry> entries) override {
    const Call call = entries.front().head.is_fence() ? Call::kApplyFence : Call::kApply;
    step_(call, When::kBefore);
    if (!entries.front().head.follows(TRY(stored_last())))
      return Error{ErrorCode::kUnavailable, "the copy has gone back"};
    for (const Entry& entry : entries) {
      machine_.disk.append(entry);
      world_.checker.on_applied(machine_.disk);
    }
    if (world_.random.percent(10)) machine_.synced = machine_.disk.size();
    step_(call, When::kAfter);
    return {};
  }

  Result<> apply_own(const Entry& entry) override { return apply({&entry, 1}); }

 private:
  Result<EntryHead> stored_last() const {
    if (world_.now() >= machine_.reopening_until) return machine_.disk.last();
    return Error{ErrorCode::kUnavailable, "the copy is being opened again"};
  }

  World& world_;
  Machine& machine_;
  Step step_;
};

}  // namespace orderbase::replication::simulation
