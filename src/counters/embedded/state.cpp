#include "counters/embedded/state.h"

#include <map>
#include <stdexcept>
#include <utility>

namespace orderbase::counters::embedded {
namespace {

constexpr std::size_t kBytesARecord = 128;

std::string encode(const Progress& progress) {
  std::string bytes;
  ByteWriter out(bytes);
  out.varint(progress.position);
  out.varint(progress.next_id);
  for (const std::int64_t floor : progress.floors) out.signed_varint(floor);
  return bytes;
}

Progress decode_progress(std::string_view bytes) {
  if (bytes.empty()) return {};
  ByteReader in(bytes);
  Progress progress{in.varint(), in.varint()};
  for (std::int64_t& floor : progress.floors) floor = in.signed_varint();
  return progress;
}

// Adds the layer's keys in the range, with whether each is erased, until `limit` are not.
void collect(const Layer& layer, const kv::Range& range, std::size_t limit,
             std::map<std::string, bool>& erased) {
  for (auto record = layer.records.lower_bound(range.from);
       record != layer.records.end() && record->first < range.to && limit > 0; ++record) {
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
  progress_ = decode_progress(read(kCheckpointKey));
}

std::shared_lock<std::shared_mutex> State::lock_to_read() const {
  const std::scoped_lock turn(turnstile_);
  std::shared_lock lock(mutex_);
  check_not_spoilt();
  return lock;
}

std::unique_lock<std::shared_mutex> State::lock_to_write() {
  const std::scoped_lock turn(turnstile_);
  std::unique_lock lock(mutex_);
  check_not_spoilt();
  return lock;
}

void State::check_not_spoilt() const {
  if (!spoilt_.empty()) throw std::runtime_error("counters and boards are out of use: " + spoilt_);
}

std::string State::read(std::string_view key) const {
  for (const Layer* layer : {&active_, frozen_.get()}) {
    if (layer == nullptr) continue;
    if (const auto found = layer->records.find(key); found != layer->records.end())
      return found->second;
  }
  return families_.db->get(families_.records, key).value_or("");
}

// Each layer gives `limit` keys that stand, so the first `limit` of all are among those collected.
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
  if (is_new) active_.bytes += kBytesARecord + key.size();
  if (value.size() > record->second.size()) active_.bytes += value.size() - record->second.size();
  record->second = std::move(value);
}

std::string& State::edit(std::string_view key) {
  if (const auto found = active_.records.find(key); found != active_.records.end())
    return found->second;
  // Most get one more entry at most, for which a string would double.
  constexpr std::size_t kRoomToGrow = 128;
  const std::string stored = read(key);
  std::string value;
  value.reserve(stored.size() + kRoomToGrow);
  value = stored;
  active_.bytes += kBytesARecord + key.size() + 3 * value.size() / 2;
  return active_.records.emplace(key, std::move(value)).first->second;
}

std::shared_ptr<const Layer> State::freeze() {
  for (const auto& [name, tally] : active_.tallies)
    put(head_key(Collection::kCounters, name), tally.head.encode());
  put(kCheckpointKey, encode(progress_));
  beneath_frozen_ = families_.db->snapshot();
  frozen_ = std::make_shared<const Layer>(std::exchange(active_, {}));
  return frozen_;
}

void State::release_frozen() {
  frozen_.reset();
  beneath_frozen_.reset();
}

}  // namespace orderbase::counters::embedded
