#include "store/embedded/identity.h"

#include <fmt/core.h>

#include "base/random.h"
#include "store/embedded/keys.h"

namespace orderbase::embedded {
namespace {

kv::Family state_of(kv::Database& db) {
  return db.family(kv::Usage::kSmall, kStateFamily);
}

std::uint64_t read_number(kv::Database& db, std::string_view key) {
  return ByteReader(read_state(db, key)).fixed();
}

void create_identity(kv::Database& db) {
  kv::Batch batch;
  batch.put(state_of(db), kFormatKey, fixed_key("", kFormatVersion));
  batch.put(state_of(db), kRefSeedKey, fixed_key("", random_number()));
  batch.put(state_of(db), kGenerationKey, fixed_key("", 1));
  db.commit(batch);
}

}  // namespace

Result<Identity> load_identity(kv::Database& db) {
  if (read_state(db, kFormatKey).empty()) create_identity(db);
  const std::uint64_t format = read_number(db, kFormatKey);
  if (format > kFormatVersion) {
    return Error{ErrorCode::kUnsupported,
                 fmt::format("the store is in format {}, which is newer than this orderbase knows "
                             "(format {}); upgrade orderbase",
                             format, kFormatVersion)};
  }
  // Format 2 only adds to format 1.
  if (format < kFormatVersion) write_state(db, kFormatKey, fixed_key("", kFormatVersion));
  return Identity{read_number(db, kRefSeedKey), read_number(db, kGenerationKey)};
}

void save_generation(kv::Database& db, std::uint64_t generation) {
  write_state(db, kGenerationKey, fixed_key("", generation));
}

std::string read_state(kv::Database& db, std::string_view key) {
  return db.get(state_of(db), key).value_or("");
}

void write_state(kv::Database& db, std::string_view key, std::string_view value) {
  kv::Batch batch;
  batch.put(state_of(db), key, value);
  db.commit(batch);
}

}  // namespace orderbase::embedded
