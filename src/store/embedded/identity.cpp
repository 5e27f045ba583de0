#include "store/embedded/identity.h"

#include <random>

#include <fmt/core.h>

#include "store/embedded/keys.h"

namespace orderbase::embedded {
namespace {

kv::Family state_of(kv::Database& db) {
  return db.family(kv::Usage::kSmall, kStateFamily);
}

std::string read_state(kv::Database& db, std::string_view key) {
  return db.get(state_of(db), key).value_or("");
}

void create_identity(kv::Database& db) {
  std::random_device entropy;
  std::uniform_int_distribution<std::uint64_t> any_number;
  kv::Batch batch;
  batch.put(state_of(db), kFormatKey, fixed_key("", kFormatVersion));
  batch.put(state_of(db), kIdentityKey,
            fixed_key(fixed_key("", any_number(entropy)), any_number(entropy)));
  batch.put(state_of(db), kGenerationKey, fixed_key("", 1));
  db.commit(batch);
}

}  // namespace

Result<Identity> load_identity(kv::Database& db) {
  if (read_state(db, kFormatKey).empty()) create_identity(db);
  if (const std::uint64_t format = ByteReader(read_state(db, kFormatKey)).fixed();
      format > kFormatVersion) {
    return Error{ErrorCode::kUnsupported,
                 fmt::format("the store is in format {}, which is newer than this orderbase knows "
                             "(format {}); upgrade orderbase",
                             format, kFormatVersion)};
  }
  const std::string identity = read_state(db, kIdentityKey);
  ByteReader in(identity);
  return Identity{in.fixed(), in.fixed()};
}

std::uint64_t load_generation(kv::Database& db) {
  return ByteReader(read_state(db, kGenerationKey)).fixed();
}

void save_generation(kv::Database& db, std::uint64_t generation) {
  kv::Batch batch;
  batch.put(state_of(db), kGenerationKey, fixed_key("", generation));
  db.commit(batch);
}

}  // namespace orderbase::embedded
