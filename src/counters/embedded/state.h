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
#include "counters/embedded/layer.h"
#include "kv/database.h"

namespace orderbase::counters::embedded {

struct Families {
  explicit Families(kv::Database& database);

  kv::Database* db;
  kv::Family journal;
  kv::Family cells;
  kv::Family records;
};

// How far the journal has been applied, and what the next entry is decided with.
struct Progress {
  std::uint64_t position = 0;  // of the next entry
  Id next_id = 1;
  Floors floors{};
};

// Counters and boards in three layers: the one that takes changes, a frozen one that is being
// written to RocksDB, and RocksDB. Use it under one of its locks. Reads throw kv::Failure.
class State {
 public:
  explicit State(Families families);

  // Both throw once it is spoilt.
  std::shared_lock<std::shared_mutex> lock_to_read() const;
  std::unique_lock<std::shared_mutex> lock_to_write();
  // After a change has stopped halfway.
  void spoil(std::string reason) { spoilt_ = std::move(reason); }

  const Families& families() const { return families_; }  // needs no lock
  const Progress& progress() const { return progress_; }
  Progress& progress() { return progress_; }
  const Layer& active() const { return active_; }
  Layer& active() { return active_; }
  // Null, unless a checkpoint is being written.
  const std::shared_ptr<const Layer>& frozen() const { return frozen_; }
  // RocksDB with neither layer in it. It can be read after the lock is released.
  kv::Snapshot beneath() const { return frozen_ ? beneath_frozen_ : families_.db->snapshot(); }

  // A missing record is empty.
  std::string read(std::string_view key) const;
  // The first keys of the range.
  std::vector<std::string> keys(const kv::Range& range, std::size_t limit) const;
  void put(std::string_view key, std::string value);
  // To be changed in place. It stays where it is until the layer is frozen.
  std::string& edit(std::string_view key);

  // Starts a new layer. There must be no frozen one.
  std::shared_ptr<const Layer> freeze();
  // Once RocksDB has the frozen layer.
  void release_frozen();

 private:
  void check_not_spoilt() const;

  Families families_;
  mutable std::mutex turnstile_;  // without it, overlapping readers would starve the writer
  mutable std::shared_mutex mutex_;
  std::string spoilt_;
  Progress progress_;
  Layer active_;
  std::shared_ptr<const Layer> frozen_;
  kv::Snapshot beneath_frozen_;
};

}  // namespace orderbase::counters::embedded
