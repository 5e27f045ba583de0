#include "replication/memory_log.h"

#include <algorithm>
#include <utility>

namespace orderbase::replication {
namespace {

// Few, so that tests meet a deletion that is half done.
constexpr int kDeletedAtOnce = 8;

}  // namespace

MemoryLog::Contents MemoryLog::contents() const {
  const std::scoped_lock lock(mutex_);
  return stored_;
}

void MemoryLog::roll_back(Contents earlier) {
  const std::scoped_lock lock(mutex_);
  stored_ = std::move(earlier);
}

void MemoryLog::lose_entries_after(std::uint64_t position) {
  const std::scoped_lock lock(mutex_);
  stored_.entries.erase(stored_.entries.upper_bound(position), stored_.entries.end());
}

Result<std::optional<LogIdentity>> MemoryLog::identity() {
  const std::scoped_lock lock(mutex_);
  return stored_.identity;
}

Result<LogIdentity> MemoryLog::create(const LogIdentity& wanted) {
  const std::scoped_lock lock(mutex_);
  if (!stored_.identity) stored_.identity = wanted;
  return *stored_.identity;
}

Result<bool> MemoryLog::append(const Entry& entry) {
  const auto lock = TRY(lock_created());
  const EntryHead& head = entry.head;
  if (const Entry* stored = find(head.position)) return stored->head.tag == head.tag;
  if (head.position == 1) {
    if (stored_.first != 1 || head.previous != stored_.identity->id) return false;
  } else if (const Entry* before = find(head.position - 1);
             before == nullptr || !head.follows(before->head)) {
    return false;
  }
  stored_.entries.emplace(head.position, entry);
  return true;
}

Result<std::vector<Entry>> MemoryLog::read(std::uint64_t from, std::size_t max_bytes) {
  const auto lock = TRY(lock_created());
  std::vector<Entry> entries;
  if (from < stored_.first) return entries;
  std::size_t bytes = 0;
  for (auto next = stored_.entries.find(from); next != stored_.entries.end(); ++next) {
    bytes += next->second.changes.size();
    if (bytes > max_bytes && !entries.empty()) break;
    entries.push_back(next->second);
  }
  return entries;
}

Result<std::optional<EntryHead>> MemoryLog::read_head(std::uint64_t position) {
  const auto lock = TRY(lock_created());
  const Entry* stored = position < stored_.first ? nullptr : find(position);
  return stored == nullptr ? std::nullopt : std::optional(stored->head);
}

Result<bool> MemoryLog::rewrite(const Entry& entry, std::uint64_t checksum_before) {
  const auto lock = TRY(lock_created());
  const auto stored = stored_.entries.find(entry.head.position);
  if (stored == stored_.entries.end() || stored->second.checksum() != checksum_before) return false;
  stored->second.changes = entry.changes;
  return true;
}

Result<LogState> MemoryLog::announce(const Member& member) {
  const auto lock = TRY(lock_created());
  Member& stored = stored_.members[member.id];
  if (stored.beat <= member.beat) stored = member;
  return state();
}

Result<LogState> MemoryLog::inspect() {
  const auto lock = TRY(lock_created());
  return state();
}

Result<> MemoryLog::forget(std::uint64_t member_id, std::uint64_t beat) {
  const auto lock = TRY(lock_created());
  const auto stored = stored_.members.find(member_id);
  if (stored != stored_.members.end() && stored->second.beat <= beat) stored_.members.erase(stored);
  return {};
}

Result<> MemoryLog::trim(std::uint64_t first) {
  const auto lock = TRY(lock_created());
  if (find(first) != nullptr) stored_.first = std::max(stored_.first, first);
  return {};
}

Result<bool> MemoryLog::delete_trimmed() {
  const auto lock = TRY(lock_created());
  const auto has_trimmed = [this] {
    return !stored_.entries.empty() && stored_.entries.begin()->first < stored_.first;
  };
  for (int i = 0; i < kDeletedAtOnce && has_trimmed(); ++i)
    stored_.entries.erase(stored_.entries.begin());
  return has_trimmed();
}

Result<std::unique_lock<std::mutex>> MemoryLog::lock_created() {
  std::unique_lock lock(mutex_);
  if (!stored_.identity) return Error{ErrorCode::kUnavailable, "the log has not been created"};
  return lock;
}

const Entry* MemoryLog::find(std::uint64_t position) const {
  const auto stored = stored_.entries.find(position);
  return stored == stored_.entries.end() ? nullptr : &stored->second;
}

LogState MemoryLog::state() const {
  LogState state{.id = stored_.identity->id, .first = stored_.first};
  state.last = stored_.entries.empty() ? EntryHead::origin_of(state.id)
                                       : stored_.entries.rbegin()->second.head;
  state.members.reserve(stored_.members.size());
  for (const auto& [id, member] : stored_.members) state.members.push_back(member);
  return state;
}

}  // namespace orderbase::replication
