#include "counters/embedded/state.h"

#include <map>
#include <stdexcept>
#include <utility>

namespace orderbase::counters::embedded {
namespace {

constexpr std::size_t kBytesPerRecord = 128;

std::string encode(const ReplayState& replay_state) {
  std::string bytes;
  ByteWriter out(bytes);
  out.varint(replay_state.position);
  out.varint(replay_state.next_id);
  for (const std::int64_t floor : replay_state.floors) out.signed_varint(floor);
  return bytes;
}

ReplayState decode_replay_state(std::string_view bytes) {
  if (bytes.empty()) return {};
  ByteReader in(bytes);
  ReplayState replay_state{in.varint(), in.varint()};
  for (std::int64_t& floor : replay_state.floors) floor = in.signed_varint();
  return replay_state;
}

// Adds the memtable's keys in the range, each with whether it is erased, until it has added `limit`
// live ones.
void collect(const Memtable& memtable, const kv::Range& range, std::size_t limit,
             std::map<std::string, bool>& erased) {
  for (auto record = memtable.records.lower_bound(range.from);
       record != memtable.records.end() && record->first < range.to && limit > 0; ++record) {
    if (erased.emplace(record->first, record->second.empty()).second && !record->second.empty())
      --limit;
  }
}

}  // namespace

Families::Families(kv::Database& database)
    : db(&database),
      journal(database.family(kv::Usage::kSmall, kJournalFamily)),
      cells(database.family(kv::Usage::kSummed, kCellsFamily)),
      records(database.family(kv::Usage::kSummed, kRecordsFamily)) {}

State::State(Families families) : families_(std::move(families)) {
  replay_state_ = decode_replay_state(read(kCheckpointKey));
}

std::shared_lock<std::shared_mutex> State::lock_to_read() const {
  const std::scoped_lock turn(turnstile_);
  std::shared_lock lock(mutex_);
  check_not_poisoned();
  return lock;
}

std::unique_lock<std::shared_mutex> State::lock_to_write() {
  const std::scoped_lock turn(turnstile_);
  std::unique_lock lock(mutex_);
  check_not_poisoned();
  return lock;
}

void State::check_not_poisoned() const {
  if (!poisoned_by_.empty())
    throw std::runtime_error("counters and boards are out of use: " + poisoned_by_);
}

std::string State::read(std::string_view key) const {
  for (const Memtable* memtable : {&active_, frozen_.get()}) {
    if (memtable == nullptr) continue;
    if (const auto found = memtable->records.find(key); found != memtable->records.end())
      return found->second;
  }
  return families_.db->get(families_.records, key).value_or("");
}

// Each layer contributes `limit` live keys, so the first `limit` overall are among them.
std::vector<std::string> State::keys(const kv::Range& range, std::size_t limit) const {
  std::map<std::string, bool> erased;
  collect(active_, range, limit, erased);
  if (frozen_) collect(*frozen_, range, limit, erased);
  std::size_t wanted = limit;
  for (kv::Cursor stored = families_.db->scan(families_.records, range);
       wanted > 0 && stored.valid(); stored.next()) {
    if (erased.emplace(stored.key(), false).second) --wanted;
  }
  std::vector<std::string> first;
  for (const auto& [key, is_erased] : erased) {
    if (!is_erased && first.size() < limit) first.push_back(key);
  }
  return first;
}

void State::put(std::string_view key, std::string value) {
  const auto [record, is_new] = active_.records.try_emplace(std::string(key));
  if (is_new) active_.bytes += kBytesPerRecord + key.size();
  if (value.size() > record->second.size()) active_.bytes += value.size() - record->second.size();
  record->second = std::move(value);
}

std::string& State::edit(std::string_view key) {
  if (const auto found = active_.records.find(key); found != active_.records.end())
    return found->second;
  // Most nodes gain at most one entry, and without spare room that would double the string.
  constexpr std::size_t kRoomToGrow = 128;
  const std::string stored = read(key);
  std::string value;
  value.reserve(stored.size() + kRoomToGrow);
  value = stored;
  active_.bytes += kBytesPerRecord + key.size() + 3 * value.size() / 2;
  return active_.records.emplace(key, std::move(value)).first->second;
}

std::shared_ptr<const Memtable> State::freeze() {
  for (const auto& [name, delta] : active_.deltas)
    put(head_key(Collection::kCounters, name), delta.head.encode());
  put(kCheckpointKey, encode(replay_state_));
  base_of_frozen_ = families_.db->snapshot();
  frozen_ = std::make_shared<const Memtable>(std::exchange(active_, {}));
  return frozen_;
}

void State::release_frozen() {
  frozen_.reset();
  base_of_frozen_.reset();
}

}  // namespace orderbase::counters::embedded
