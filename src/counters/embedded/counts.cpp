#include "counters/embedded/counts.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <queue>
#include <tuple>
#include <utility>

#include "kv/sums.h"

namespace orderbase::counters::embedded {
namespace {

constexpr std::size_t kBytesPerDelta = 512;   // including its head record
constexpr std::size_t kBytesPerMember = 176;  // including its share of a checkpoint

// The counter's deltas in the memtables. The id is compared because the frozen one may belong to a
// deleted counter of the same name.
std::vector<const CounterDelta*> deltas_of(const State& state, const std::string& name, Id id) {
  std::vector<const CounterDelta*> deltas;
  for (const Memtable* memtable : {&state.active(), state.frozen().get()}) {
    if (memtable == nullptr) continue;
    const auto found = memtable->deltas.find(name);
    if (found != memtable->deltas.end() && found->second.head.id == id)
      deltas.push_back(&found->second);
  }
  return deltas;
}

// The first and last chunk of a span in which the counter can have cells.
std::pair<std::int64_t, std::int64_t> chunks_of(const BucketRange& span, const Extent& extent) {
  const Timestamp width = kTierWidths[span.tier];
  return {std::max(span.first, extent.earliest / width) / kChunkBuckets,
          std::min(span.end - 1, extent.latest / width) / kChunkBuckets};
}

// Sums one member's buckets in a span. The constructor reads the memtables, under the lock.
class BucketReader {
 public:
  BucketReader(const State& state, const std::string& name, const std::string& member,
               const BucketRange& span)
      : families_(&state.families()),
        head_(find_counter(state, name).value_or(CounterHead())),
        member_(member),
        span_(span),
        base_snapshot_(state.base_snapshot()) {
    for (const CounterDelta* delta : deltas_of(state, name, head_.id)) {
      const auto own = delta->members.find(member);
      if (member.empty()) add(delta->all);
      if (own != delta->members.end()) add(own->second);
    }
  }

  // These read RocksDB, and need no lock. No chunk may be read twice.
  void read_chunk(std::int64_t chunk) {
    kv::Sums sums;
    const std::string key = cells_key(span_.tier, chunk, head_.id, member_);
    sums.add_encoded(families_->db->get(families_->cells, key, base_snapshot_).value_or(""));
    for (const auto& [index, value] : sums.terms())
      add(chunk * kChunkBuckets + static_cast<std::int64_t>(index), value);
  }

  void read_all_chunks() {
    const auto [first, last] = chunks_of(span_, head_.extent);
    for (std::int64_t chunk = first; chunk <= last; ++chunk) read_chunk(chunk);
  }

  std::map<std::int64_t, std::int64_t>& values() { return values_; }

 private:
  void add(const Samples& samples) {
    for (const Sample& sample : samples) add(sample.second / kTierWidths[span_.tier], sample.by);
  }

  void add(std::int64_t bucket, std::int64_t by) {
    if (!span_.holds(bucket)) return;
    std::int64_t& value = values_[bucket];
    __builtin_add_overflow(value, by, &value);
  }

  const Families* families_;
  CounterHead head_;
  std::string member_;
  BucketRange span_;
  kv::Snapshot base_snapshot_;
  std::map<std::int64_t, std::int64_t> values_;
};

// Reads every cell that the increments change, and refuses them if one would leave the range.
Result<> check_cells(const State& state, const std::vector<Increment>& increments, Timestamp now) {
  const std::vector<CellChange> changes =
      TRY(net_changes(increments, now, state.replay_state().floors));
  std::map<std::tuple<std::string, std::string, Tier>, std::vector<const CellChange*>> by_series;
  for (const CellChange& change : changes)
    by_series[{std::string(change.name), std::string(change.member), change.tier}].push_back(
        &change);
  for (const auto& [series, own] : by_series) {
    const auto& [name, member, tier] = series;
    const BucketRange span{tier, own.front()->bucket, own.back()->bucket + 1};
    BucketReader reader(state, name, member, span);
    std::optional<std::int64_t> last_chunk;
    for (const CellChange* change : own) {
      const std::int64_t chunk = change->bucket / kChunkBuckets;
      if (std::exchange(last_chunk, chunk) != chunk) reader.read_chunk(chunk);
      if (!is_in_range(Int128{reader.values()[change->bucket]} + change->by))
        return counter_out_of_range(name);
    }
  }
  return {};
}

CounterDelta& open_delta(State& state, const std::string& name) {
  auto& deltas = state.active().deltas;
  if (const auto found = deltas.find(name); found != deltas.end()) return found->second;
  std::optional<CounterHead> head = find_counter(state, name);
  if (!head) {
    head = {.id = state.replay_state().next_id++};
    state.put(head_key(Collection::kCounters, name), head->encode());
  }
  state.active().bytes += kBytesPerDelta + 2 * name.size();
  return deltas.try_emplace(name, CounterDelta{*head}).first->second;
}

// Returns the bytes of memory that the sample added.
std::size_t add_sample(Samples& samples, Sample sample) {
  if (!samples.empty() && samples.back().second == sample.second &&
      is_in_range(Int128{samples.back().by} + sample.by)) {
    samples.back().by += sample.by;
    return 0;
  }
  samples.push_back(sample);
  return 3 * sizeof(Sample);  // including spare capacity and a checkpoint's copy
}

// Iterates over one counter's members in one chunk, by name, and sums each within a span.
struct ChunkReader {
  kv::Cursor cursor;
  BucketRange span;

  std::string_view member() const { return member_in(cursor.key()); }

  Int128 sum() const {
    kv::Sums sums;
    sums.add_encoded(cursor.value());
    const std::int64_t first = chunk_in(cursor.key()) * kChunkBuckets;
    Int128 sum = 0;
    for (const auto& [index, value] : sums.terms())
      sum += span.holds(first + static_cast<std::int64_t>(index)) ? value : 0;
    return sum;
  }
};

// Merges the chunks by member, so that memory does not grow with the number of members.
void visit_stored(std::vector<ChunkReader>& chunks, const Engine::MemberVisitor& visit) {
  const auto is_later = [](const ChunkReader* one, const ChunkReader* other) {
    return one->member() > other->member();
  };
  std::priority_queue<ChunkReader*, std::vector<ChunkReader*>, decltype(is_later)> queue(is_later);
  for (ChunkReader& chunk : chunks) {
    if (chunk.cursor.valid()) queue.push(&chunk);
  }
  while (!queue.empty()) {
    const std::string member(queue.top()->member());
    Int128 sum = 0;
    while (!queue.empty() && queue.top()->member() == member) {
      ChunkReader* chunk = queue.top();
      queue.pop();
      sum += chunk->sum();
      chunk->cursor.next();
      if (chunk->cursor.valid()) queue.push(chunk);
    }
    visit(member, sum);
  }
}

Int128 sum_within(const Samples& samples, std::span<const BucketRange> spans) {
  Int128 sum = 0;
  for (const BucketRange& span : spans) {
    const Timestamp from = span.first * kTierWidths[span.tier];
    const Timestamp to = span.end * kTierWidths[span.tier];
    for (const Sample& sample : samples)
      sum += sample.second >= from && sample.second < to ? sample.by : 0;
  }
  return sum;
}

}  // namespace

std::optional<CounterHead> find_counter(const State& state, const std::string& name) {
  const auto& deltas = state.active().deltas;
  if (const auto found = deltas.find(name); found != deltas.end()) return found->second.head;
  const std::string stored = state.read(head_key(Collection::kCounters, name));
  if (stored.empty()) return std::nullopt;
  return CounterHead::decode(stored);
}

Result<> add_increments(State& state, const std::vector<Increment>& increments, Timestamp now) {
  Memtable& memtable = state.active();
  std::vector<CounterDelta*> deltas;
  deltas.reserve(increments.size());
  Int128 absolute_sum = 0;
  std::int64_t most_before = 0;
  for (const Increment& increment : increments) {
    auto found = memtable.deltas.find(increment.name);
    CounterDelta* delta =
        deltas.emplace_back(found != memtable.deltas.end() ? &found->second : nullptr);
    const CounterHead head = delta != nullptr
                                 ? delta->head
                                 : find_counter(state, increment.name).value_or(CounterHead());
    most_before = std::max(most_before, head.absolute_sum);
    absolute_sum += std::abs(increment.by);
  }
  if (!is_in_range(most_before + absolute_sum)) TRY(check_cells(state, increments, now));

  for (std::size_t i = 0; i < increments.size(); ++i) {
    const auto& [name, member, by, at] = increments[i];
    CounterDelta& delta = deltas[i] != nullptr ? *deltas[i] : open_delta(state, name);
    delta.head.absolute_sum = std::min(delta.head.absolute_sum + std::abs(by), kMaxValue + 1);
    delta.head.extent.include(at.value_or(now));
    const Sample sample{at.value_or(now) / kSecond * kSecond, by};
    memtable.bytes += add_sample(delta.all, sample);
    if (member.empty()) continue;
    const auto [own, is_new] = delta.members.try_emplace(member);
    memtable.bytes +=
        add_sample(own->second, sample) + (is_new ? kBytesPerMember + member.size() : 0);
  }
  return {};
}

void erase_counter(State& state, const std::string& name) {
  const std::optional<CounterHead> head = find_counter(state, name);
  if (!head) return;
  state.active().deltas.erase(name);
  state.put(head_key(Collection::kCounters, name), "");
  state.put(deleted_key(head->id), head_key(Collection::kCounters, head->encode()));
}

std::vector<Bucket> read_buckets(const State& state, const std::string& name,
                                 const std::string& member, const BucketRange& span) {
  std::shared_lock lock = state.lock_to_read();
  BucketReader reader(state, name, member, span);
  lock.unlock();
  reader.read_all_chunks();
  std::vector<Bucket> buckets;
  for (const auto& [number, value] : reader.values()) buckets.push_back({number, value});
  return buckets;
}

void visit_members(const State& state, const std::string& name, std::span<const BucketRange> spans,
                   const Engine::MemberVisitor& visit) {
  std::shared_lock lock = state.lock_to_read();
  const CounterHead head = find_counter(state, name).value_or(CounterHead());
  std::unordered_map<std::string, Int128> recent;
  for (const CounterDelta* delta : deltas_of(state, name, head.id)) {
    for (const auto& [member, samples] : delta->members)
      recent[member] += sum_within(samples, spans);
  }
  const kv::Snapshot base_snapshot = state.base_snapshot();
  lock.unlock();

  const Families& families = state.families();
  std::vector<ChunkReader> chunks;
  for (const BucketRange& span : spans) {
    const auto [first, last] = chunks_of(span, head.extent);
    for (std::int64_t chunk = first; chunk <= last; ++chunk) {
      kv::Range range = kv::Range::with_prefix(cells_key(span.tier, chunk, head.id, ""));
      range.from += '\0';  // skips the counter's own total, which has no member
      chunks.push_back({families.db->scan(families.cells, std::move(range), base_snapshot), span});
    }
  }
  visit_stored(chunks, [&](std::string_view member, Int128 stored) {
    const auto own = recent.extract(std::string(member));
    visit(member, stored + (own ? own.mapped() : 0));
  });
  for (const auto& [member, sum] : recent) visit(member, sum);
}

}  // namespace orderbase::counters::embedded
