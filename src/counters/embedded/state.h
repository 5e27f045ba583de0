#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

#include "counters/embedded/keys.h"
#include "counters/embedded/memtable.h"
#include "kv/database.h"

namespace orderbase::counters::embedded {

struct Families {
  explicit Families(kv::Database& database);

  kv::Database* db;
  kv::Family journal;
  kv::Family cells;
  kv::Family records;
};

// How far the journal has been applied, and what deciding the next entry depends on.
struct ReplayState {
  std::uint64_t position = 0;  // of the next entry
  Id next_id = 1;
  Floors floors{};
};

// Counters and boards in three layers: the active memtable, a frozen one that a checkpoint is
// writing, and RocksDB. Callers must hold one of its locks. Reads throw kv::Failure.
class State {
 public:
  explicit State(Families families);

  // Both throw after poison().
  std::shared_lock<std::shared_mutex> lock_to_read() const;
  std::unique_lock<std::shared_mutex> lock_to_write();
  // Marks the state as unusable, after a change that stopped halfway.
  void poison(std::string reason) { poisoned_by_ = std::move(reason); }

  const Families& families() const { return families_; }  // needs no lock
  const ReplayState& replay_state() const { return replay_state_; }
  ReplayState& replay_state() { return replay_state_; }
  const Memtable& active() const { return active_; }
  Memtable& active() { return active_; }
  // Null, unless a checkpoint is being written.
  const std::shared_ptr<const Memtable>& frozen() const { return frozen_; }
  // A snapshot of RocksDB that includes neither memtable. Reading it needs no lock.
  kv::Snapshot base_snapshot() const {
    return frozen_ ? base_of_frozen_ : families_.db->snapshot();
  }

  // A missing record is empty.
  std::string read(std::string_view key) const;
  // Returns the first `limit` keys of the range.
  std::vector<std::string> keys(const kv::Range& range, std::size_t limit) const;
  void put(std::string_view key, std::string value);
  // Returns a record to change in place. The reference is valid until the memtable is frozen.
  std::string& edit(std::string_view key);

  // Freezes the active memtable and starts a new one. There must be no frozen one.
  std::shared_ptr<const Memtable> freeze();
  // Call this once RocksDB has the frozen memtable's changes.
  void release_frozen();

 private:
  void check_not_poisoned() const;

  Families families_;
  mutable std::mutex turnstile_;  // without it, overlapping readers would starve the writer
  mutable std::shared_mutex mutex_;
  std::string poisoned_by_;
  ReplayState replay_state_;
  Memtable active_;
  std::shared_ptr<const Memtable> frozen_;
  kv::Snapshot base_of_frozen_;
};

}  // namespace orderbase::counters::embedded
