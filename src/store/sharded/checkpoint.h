#pragma once

#include <cstdint>
#include <string>

#include "store/meta.h"
#include "store/queries.h"
#include "store/sharded/failure.h"
#include "store/sharded/rows.h"

namespace orderbase::sharded {

// How far a check has come.
struct Progress {
  std::string kind;  // only a check of the same kind goes on from here; empty once it has ended
  std::uint64_t step = 0;
  Key after;
  std::string cursor;  // of the feed
  std::string until;
  VerifyReport report;
};

// A check's record in Meta, which is also its lease: one server at a time has it. It all throws.
class Checkpoint {
 public:
  // kOverloaded if another holds it.
  Checkpoint(Meta& meta, std::string key);
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  // Saves, and lets go.
  ~Checkpoint();

  void save_now_and_then();

  Progress progress;
  // The changes before this cursor have been checked.
  std::string checked;

 private:
  void save(Timestamp term, bool is_first);
  void load(std::string_view text, Timestamp now);

  Meta* meta_;
  std::string key_;
  std::string holder_;
  SteadyClock::time_point saved_at_;
};

}  // namespace orderbase::sharded
