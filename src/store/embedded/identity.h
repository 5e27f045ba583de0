#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "kv/database.h"

namespace orderbase::embedded {

// The version of everything in docs/storage.md.
inline constexpr std::uint64_t kFormatVersion = 2;

// What a store must know of itself before it can read its derived tables.
struct Identity {
  std::uint64_t ref_seed = 0;    // keeps callers from choosing refs that collide
  std::uint64_t generation = 0;  // of the tables in use; a rebuild makes the next
};

// Creates it for a new store. Refuses a store in a newer format, without changing it.
Result<Identity> load_identity(kv::Database& db);
void save_generation(kv::Database& db, std::uint64_t generation);

// A key of kStateFamily. A missing one is empty, and a write is durable.
std::string read_state(kv::Database& db, std::string_view key);
void write_state(kv::Database& db, std::string_view key, std::string_view value);

}  // namespace orderbase::embedded
