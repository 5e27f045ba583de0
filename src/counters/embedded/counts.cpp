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

constexpr std::size_t kBytesATally = 512;   // with its head among the records
constexpr std::size_t kBytesAMember = 176;  // with its place in a checkpoint's lists

// The counter's tallies in the layers. A frozen one may be that of a deleted namesake.
std::vector<const Tally*> tallies_of(const State& state, const std::string& name, Id id) {
  std::vector<const Tally*> tallies;
  for (const Layer* layer : {&state.active(), state.frozen().get()}) {
    if (layer == nullptr) continue;
    const auto found = layer->tallies.find(name);
    if (found != layer->tallies.end() && found->second.head.id == id)
      tallies.push_back(&found->second);
  }
  return tallies;
}

// The chunks of a span in which the counter can have cells, as the first and the last.
std::pair<std::int64_t, std::int64_t> chunks_of(const Span& span, const Extent& extent) {
  const Timestamp width = kTierWidths[span.tier];
  return {std::max(span.first, extent.earliest / width) / kChunkBuckets,
          std::min(span.end - 1, extent.latest / width) / kChunkBuckets};
}

// One member's buckets in a span: first what the layers have, and then what RocksDB has.
class BucketReader {
 public:
  BucketReader(const State& state, const std::string& name, const std::string& member,
               const Span& span)
      : families_(&state.families()),
        head_(find_counter(state, name).value_or(CounterHead())),
        member_(member),
        span_(span),
        beneath_(state.beneath()) {
    for (const Tally* tally : tallies_of(state, name, head_.id)) {
      const auto own = tally->members.find(member);
      if (member.empty()) add(tally->all);
      if (own != tally->members.end()) add(own->second);
    }
  }

  // These need no lock. Each chunk must be read once at most.
  void read_chunk(std::int64_t chunk) {
    kv::Sums sums;
    const std::string key = cells_key(span_.tier, chunk, head_.id, member_);
    sums.add_encoded(families_->db->get(families_->cells, key, beneath_).value_or(""));
    for (const auto& [index, value] : sums.terms())
      add(chunk * kChunkBuckets + static_cast<std::int64_t>(index), value);
  }

  void read_all_chunks() {
    const auto [first, last] = chunks_of(span_, head_.extent);
    for (std::int64_t chunk = first; chunk <= last; ++chunk) read_chunk(chunk);
  }

  std::map<std::int64_t, std::int64_t>& values() { return values_; }

 private:
  void add(const Ticks& ticks) {
    for (const Tick& tick : ticks) add(tick.second / kTierWidths[span_.tier], tick.by);
  }

  void add(std::int64_t bucket, std::int64_t by) {
    if (!span_.holds(bucket)) return;
    std::int64_t& value = values_[bucket];
    __builtin_add_overflow(value, by, &value);
  }

  const Families* families_;
  CounterHead head_;
  std::string member_;
  Span span_;
  kv::Snapshot beneath_;
  std::map<std::int64_t, std::int64_t> values_;
};

// Reads every cell that the increments change.
Result<> check_cells(const State& state, const std::vector<Increment>& increments, Timestamp now) {
  const std::vector<CellChange> changes =
      TRY(net_changes(increments, now, state.progress().floors));
  std::map<std::tuple<std::string, std::string, Tier>, std::vector<const CellChange*>> by_series;
  for (const CellChange& change : changes)
    by_series[{std::string(change.name), std::string(change.member), change.tier}].push_back(
        &change);
  for (const auto& [series, own] : by_series) {
    const auto& [name, member, tier] = series;
    const Span span{tier, own.front()->bucket, own.back()->bucket + 1};
    BucketReader reader(state, name, member, span);
    std::optional<std::int64_t> last_chunk;
    for (const CellChange* change : own) {
      const std::int64_t chunk = change->bucket / kChunkBuckets;
      if (std::exchange(last_chunk, chunk) != chunk) reader.read_chunk(chunk);
      if (!is_in_range(Wide{reader.values()[change->bucket]} + change->by))
        return counter_out_of_range(name);
    }
  }
  return {};
}

Tally& open_tally(State& state, const std::string& name) {
  auto& tallies = state.active().tallies;
  if (const auto found = tallies.find(name); found != tallies.end()) return found->second;
  std::optional<CounterHead> head = find_counter(state, name);
  if (!head) {
    head = {.id = state.progress().next_id++};
    state.put(head_key(Collection::kCounters, name), head->encode());
  }
  state.active().bytes += kBytesATally + 2 * name.size();
  return tallies.try_emplace(name, Tally{*head}).first->second;
}

// Returns the memory that it took.
std::size_t add_tick(Ticks& ticks, Tick tick) {
  if (!ticks.empty() && ticks.back().second == tick.second &&
      is_in_range(Wide{ticks.back().by} + tick.by)) {
    ticks.back().by += tick.by;
    return 0;
  }
  ticks.push_back(tick);
  return 3 * sizeof(Tick);  // with spare capacity, and a checkpoint's copy
}

// The members of one counter in one chunk, by name, each with its sum within a span.
struct ChunkReader {
  kv::Cursor cursor;
  Span span;

  std::string_view member() const { return member_in(cursor.key()); }

  Wide sum() const {
    kv::Sums sums;
    sums.add_encoded(cursor.value());
    const std::int64_t first = chunk_in(cursor.key()) * kChunkBuckets;
    Wide sum = 0;
    for (const auto& [index, value] : sums.terms())
      sum += span.holds(first + static_cast<std::int64_t>(index)) ? value : 0;
    return sum;
  }
};

// Merges them, so that memory does not grow with the members.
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
    Wide sum = 0;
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

Wide sum_within(const Ticks& ticks, std::span<const Span> spans) {
  Wide sum = 0;
  for (const Span& span : spans) {
    const Timestamp from = span.first * kTierWidths[span.tier];
    const Timestamp to = span.end * kTierWidths[span.tier];
    for (const Tick& tick : ticks) sum += tick.second >= from && tick.second < to ? tick.by : 0;
  }
  return sum;
}

}  // namespace

std::optional<CounterHead> find_counter(const State& state, const std::string& name) {
  const auto& tallies = state.active().tallies;
  if (const auto found = tallies.find(name); found != tallies.end()) return found->second.head;
  const std::string stored = state.read(head_key(Collection::kCounters, name));
  if (stored.empty()) return std::nullopt;
  return CounterHead::decode(stored);
}

Result<> add_increments(State& state, const std::vector<Increment>& increments, Timestamp now) {
  Layer& layer = state.active();
  std::vector<Tally*> tallies;
  tallies.reserve(increments.size());
  Wide turnover = 0;
  std::int64_t most_before = 0;
  for (const Increment& increment : increments) {
    auto found = layer.tallies.find(increment.name);
    Tally* tally = tallies.emplace_back(found != layer.tallies.end() ? &found->second : nullptr);
    const CounterHead head = tally != nullptr
                                 ? tally->head
                                 : find_counter(state, increment.name).value_or(CounterHead());
    most_before = std::max(most_before, head.turnover);
    turnover += std::abs(increment.by);
  }
  if (!is_in_range(most_before + turnover)) TRY(check_cells(state, increments, now));

  for (std::size_t i = 0; i < increments.size(); ++i) {
    const auto& [name, member, by, at] = increments[i];
    Tally& tally = tallies[i] != nullptr ? *tallies[i] : open_tally(state, name);
    tally.head.turnover = std::min(tally.head.turnover + std::abs(by), kMaxValue + 1);
    tally.head.extent.include(at.value_or(now));
    const Tick tick{at.value_or(now) / kSecond * kSecond, by};
    layer.bytes += add_tick(tally.all, tick);
    if (member.empty()) continue;
    const auto [own, is_new] = tally.members.try_emplace(member);
    layer.bytes += add_tick(own->second, tick) + (is_new ? kBytesAMember + member.size() : 0);
  }
  return {};
}

void erase_counter(State& state, const std::string& name) {
  const std::optional<CounterHead> head = find_counter(state, name);
  if (!head) return;
  state.active().tallies.erase(name);
  state.put(head_key(Collection::kCounters, name), "");
  state.put(deleted_key(head->id), head_key(Collection::kCounters, head->encode()));
}

std::vector<Bucket> read_buckets(const State& state, const std::string& name,
                                 const std::string& member, const Span& span) {
  std::shared_lock lock = state.lock_to_read();
  BucketReader reader(state, name, member, span);
  lock.unlock();
  reader.read_all_chunks();
  std::vector<Bucket> buckets;
  for (const auto& [number, value] : reader.values()) buckets.push_back({number, value});
  return buckets;
}

void visit_members(const State& state, const std::string& name, std::span<const Span> spans,
                   const Engine::MemberVisitor& visit) {
  std::shared_lock lock = state.lock_to_read();
  const CounterHead head = find_counter(state, name).value_or(CounterHead());
  std::unordered_map<std::string, Wide> recent;
  for (const Tally* tally : tallies_of(state, name, head.id)) {
    for (const auto& [member, ticks] : tally->members) recent[member] += sum_within(ticks, spans);
  }
  const kv::Snapshot beneath = state.beneath();
  lock.unlock();

  const Families& families = state.families();
  std::vector<ChunkReader> chunks;
  for (const Span& span : spans) {
    const auto [first, last] = chunks_of(span, head.extent);
    for (std::int64_t chunk = first; chunk <= last; ++chunk) {
      kv::Range range = kv::Range::with_prefix(cells_key(span.tier, chunk, head.id, ""));
      range.from += '\0';  // past the cells of all members together
      chunks.push_back({families.db->scan(families.cells, std::move(range), beneath), span});
    }
  }
  visit_stored(chunks, [&](std::string_view member, Wide stored) {
    const auto own = recent.extract(std::string(member));
    visit(member, stored + (own ? own.mapped() : 0));
  });
  for (const auto& [member, sum] : recent) visit(member, sum);
}

}  // namespace orderbase::counters::embedded
