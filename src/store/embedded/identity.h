#pragma once

#include <cstdint>

#include "base/result.h"
#include "kv/database.h"

namespace orderbase::embedded {

// The version of everything in docs/storage.md.
inline constexpr std::uint64_t kFormatVersion = 1;

// What a store decides once, when it is created.
struct Identity {
  std::uint64_t incarnation = 0;  // tells its feed cursors from those of any other store
  std::uint64_t ref_seed = 0;     // keeps callers from choosing refs that collide
};

// Creates it for a new store. Refuses a store in a newer format, without changing it.
Result<Identity> load_identity(kv::Database& db);

// Which generation of the derived tables is in use. A rebuild makes the next.
std::uint64_t load_generation(kv::Database& db);
void save_generation(kv::Database& db, std::uint64_t generation);

}  // namespace orderbase::embedded
