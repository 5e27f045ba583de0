#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "kv/commit_log.h"
#include "kv/database.h"
#include "orders/policy.h"
#include "store/embedded/log/page.h"

namespace orderbase::embedded {

// The version of everything in docs/storage.md.
inline constexpr std::uint64_t kFormatVersion = 2;

// What a store must know before it can read its index.
struct Identity {
  std::uint64_t ref_seed = 0;    // keeps callers from choosing refs that collide
  std::uint64_t generation = 0;  // of the live index; a rebuild creates the next
};

void stage_identity(kv::Database& db, std::uint64_t ref_seed, kv::WriteBatch& changes);
// Creates the identity of a new store. Refuses a store in a newer format, without changing it.
Result<Identity> load_identity(kv::Database& db);

// Returns the stored policy, or an empty one.
Result<std::shared_ptr<const Policy>> load_policy(kv::Database& db);

// These two describe this folder's own index, so they are local writes and not commits.
void save_generation(kv::Database& db, std::uint64_t generation);
void save_verified_end(kv::Database& db, Position end);

// These read and commit one key of kStateFamily. A missing key reads as empty.
std::string read_state(kv::Database& db, std::string_view key);
void commit_state(kv::Database& db, std::string_view key, std::string_view value);

// Each opening of a store, or on replicas each new leader, starts an epoch with a random number,
// which feed cursors carry. A copy of the folder has different epochs from the point where it
// diverged, so it can reject a cursor whose position means something else there.
class Epochs {
 public:
  explicit Epochs(kv::Database& db);

  // Returns the value of kEpochsKey with one more epoch.
  std::string with_new(Position log_end) const;
  std::uint64_t current() const { return epochs_.empty() ? 0 : epochs_.back().number; }
  // The epoch in which the log reached `position`.
  std::uint64_t reaching(Position position) const;
  // Whether this store's log had reached `position` in that epoch.
  bool includes(std::uint64_t number, Position position, Position log_end) const;

 private:
  struct Epoch {
    std::uint64_t number;
    Position start;
  };

  std::vector<Epoch> epochs_;
};

}  // namespace orderbase::embedded
