#include "store/embedded/meta_table.h"

#include <algorithm>
#include <utility>

#include "base/identity.h"
#include "kv/commit_log.h"
#include "kv/local_writer.h"
#include "store/embedded/folder/replica_state.h"
#include "store/embedded/keys.h"
#include "store/maintenance.h"

namespace orderbase::embedded {
namespace {

constexpr std::size_t kMetaPageBytes = std::size_t{1} << 20;

}  // namespace

MetaTable::MetaTable(kv::Database& db, Clock clock)
    : db_(&db),
      family_(db.family(kv::Usage::kSmall, kStateFamily)),
      clock_(std::move(clock)),
      incarnation_(read_replica_state(db).value_or(ReplicaState{random_number()}).log_id) {}

bool MetaTable::are_local(std::span<const MetaChange> changes) {
  return std::ranges::all_of(
      changes, [](const MetaChange& change) { return change.key.starts_with(kLastVerifyPrefix); });
}

MetaPage MetaTable::read(const MetaQuery& query) const {
  MetaPage page{.now = clock_(), .incarnation = incarnation_};
  kv::Range range = kv::Range::with_prefix(meta_key(query.prefix));
  range.from = std::clamp(meta_key(query.after) + '\0', range.from, range.to);
  std::size_t bytes = 0;
  for (kv::Cursor at = db_->scan(family_, std::move(range)); at.valid(); at.next()) {
    page.entries.push_back({std::string(at.key().substr(kMetaPrefix.size())),
                            std::string(at.value()), version_of(at.value())});
    bytes += at.value().size();
    if (page.entries.size() >= query.limit || bytes >= kMetaPageBytes) break;
  }
  return page;
}

Result<> MetaTable::change(std::span<const MetaChange> changes) {
  const std::scoped_lock lock(changing_);
  kv::WriteBatch batch;
  for (const MetaChange& change : changes) {
    TRY(validate(change));
    const std::string key = meta_key(change.key);
    const std::optional<std::string> stored = db_->get(family_, key);
    if ((stored ? version_of(*stored) : kMissingVersion) != change.if_version)
      return meta_conflict(change);
    if (change.value) {
      batch.put(family_, key, *change.value);
    } else {
      batch.erase(family_, key);
    }
  }
  try {
    are_local(changes) ? db_->local().write(batch) : db_->commit_log().commit(batch);
  } catch (const kv::Failure& failure) {
    return Error{ErrorCode::kOutcomeUnknown, failure.what()};
  }
  return {};
}

std::uint64_t MetaTable::version_of(std::string_view value) const {
  return hash_of(value, incarnation_) | 1U;
}

}  // namespace orderbase::embedded
