#include "store/embedded/folder/identity.h"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "base/identity.h"
#include "kv/commit_log.h"
#include "kv/local_writer.h"
#include "orders/policy_json.h"
#include "store/embedded/keys.h"

namespace orderbase::embedded {
namespace {

// A cursor expires after this many restarts.
constexpr std::size_t kMaxEpochs = 10'000;

kv::Family state_of(kv::Database& db) {
  return db.family(kv::Usage::kSmall, kStateFamily);
}

std::uint64_t read_number(kv::Database& db, std::string_view key) {
  return ByteReader(read_state(db, key)).fixed();
}

}  // namespace

void stage_identity(kv::Database& db, std::uint64_t ref_seed, kv::WriteBatch& changes) {
  changes.put(state_of(db), kFormatKey, fixed_key("", kFormatVersion));
  changes.put(state_of(db), kRefSeedKey, fixed_key("", ref_seed));
  changes.put(state_of(db), kGenerationKey, fixed_key("", 1));
}

Result<Identity> load_identity(kv::Database& db) {
  if (read_state(db, kFormatKey).empty()) {
    kv::WriteBatch changes;
    stage_identity(db, random_number(), changes);
    db.local().write(changes);
  }
  const std::uint64_t format = read_number(db, kFormatKey);
  if (format > kFormatVersion) {
    return Error{ErrorCode::kUnsupported,
                 fmt::format("the store is in format {}, which is newer than this orderbase knows "
                             "(format {}); upgrade orderbase",
                             format, kFormatVersion)};
  }
  // Format 2 only adds to format 1.
  if (format < kFormatVersion)
    db.local().put_marker(state_of(db), kFormatKey, fixed_key("", kFormatVersion));
  return Identity{read_number(db, kRefSeedKey), read_number(db, kGenerationKey)};
}

Result<std::shared_ptr<const Policy>> load_policy(kv::Database& db) {
  const std::string stored = read_state(db, kPolicyKey);
  if (stored.empty()) return std::make_shared<const Policy>();
  return std::make_shared<const Policy>(TRY(decode_policy(stored)));
}

void save_generation(kv::Database& db, std::uint64_t generation) {
  db.local().put_marker(state_of(db), kGenerationKey, fixed_key("", generation));
}

void save_verified_end(kv::Database& db, Position end) {
  db.local().put_marker(state_of(db), kVerifiedKey, fixed_key("", end));
}

std::string read_state(kv::Database& db, std::string_view key) {
  return db.get(state_of(db), key).value_or("");
}

void commit_state(kv::Database& db, std::string_view key, std::string_view value) {
  kv::WriteBatch batch;
  batch.put(state_of(db), key, value);
  db.commit_log().commit(batch);
}

Epochs::Epochs(kv::Database& db) {
  const std::string stored = read_state(db, kEpochsKey);
  for (ByteReader in(stored); !in.at_end();) epochs_.push_back({in.fixed(), in.fixed()});
}

std::string Epochs::with_new(Position log_end) const {
  std::string bytes;
  ByteWriter out(bytes);
  for (const Epoch& epoch : std::span(epochs_).last(std::min(epochs_.size(), kMaxEpochs - 1))) {
    out.fixed(epoch.number);
    out.fixed(epoch.start);
  }
  out.fixed(random_number());
  out.fixed(log_end);
  return bytes;
}

std::uint64_t Epochs::reaching(Position position) const {
  const auto epoch = std::find_if(epochs_.rbegin(), epochs_.rend(),
                                  [position](const Epoch& each) { return each.start < position; });
  if (epoch != epochs_.rend()) return epoch->number;
  return epochs_.empty() || epochs_.front().start > position ? current() : epochs_.front().number;
}

bool Epochs::includes(std::uint64_t number, Position position, Position log_end) const {
  const auto epoch = std::find_if(epochs_.rbegin(), epochs_.rend(),
                                  [number](const Epoch& each) { return each.number == number; });
  if (epoch == epochs_.rend()) return false;
  return position <= (epoch == epochs_.rbegin() ? log_end : std::prev(epoch)->start);
}

}  // namespace orderbase::embedded
