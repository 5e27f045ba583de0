#include "store/sharded/feed.h"

#include <algorithm>
#include <set>

#include "store/feed_cursor.h"
#include "store/page_budget.h"
#include "store/sharded/shelf.h"
#include "store/sharded/tables.h"
#include "store/sharded/witnesses.h"

namespace orderbase::sharded {
namespace {

// Enough of a mark's time to tell two histories apart.
constexpr int kTimeBytes = 3;

bool same_time(Timestamp one, Timestamp other) {
  return (one ^ other) % (Timestamp{1} << (8 * kTimeBytes)) == 0;
}

// The payload of a cursor of this store, after its id.
std::string unseal(CursorKind kind, std::string_view text, const Engine& engine) {
  const std::string payload = or_throw(unseal_feed_cursor(kind, text));
  ByteReader in(payload);
  if (in.fixed() != engine.store_id()) throw Failure(cursor_expired());
  return std::string(in.rest());
}

std::string seal(CursorKind kind, std::string_view rest, const Engine& engine) {
  std::string payload;
  ByteWriter(payload).fixed(engine.store_id());
  return seal_feed_cursor(kind, payload.append(rest));
}

}  // namespace

struct Feed::Cursor {
  std::vector<Mark> marks;
  Shard turn = 0;  // where the next page starts, so that a busy shard starves no other
};

Feed::Cursor Feed::present() const {
  Witnesses witnesses(*shards_);
  std::set<std::size_t> databases;
  for (Shard shard = 0; shard < shards_->size(); ++shard) {
    if (databases.insert(shards_->engine.database_of(shard)).second)
      witnesses.read(shard, [](Session& session) { return session.now(); });
  }
  const LastChanges last = heads_->ask();
  if (last.failure) throw Failure(*last.failure);
  witnesses.await_durability();
  Cursor cursor;
  for (const std::optional<Mark>& mark : last.marks) cursor.marks.push_back(*mark);
  return cursor;
}

Feed::Cursor Feed::decode(std::string_view text) const {
  Cursor cursor{std::vector<Mark>(shards_->size())};
  if (text == ChangeFeed::kFromStart) return cursor;
  if (text == ChangeFeed::kFromNow) return present();
  const std::string payload = unseal(CursorKind::kShardedFeed, text, shards_->engine);
  ByteReader in(payload);
  cursor.turn = in.varint() % shards_->size();
  for (Mark& mark : cursor.marks) {
    mark.position = in.varint();
    mark.at = static_cast<Timestamp>(in.fixed(kTimeBytes));
  }
  return cursor;
}

std::string Feed::encode(const Cursor& cursor) const {
  std::string payload;
  ByteWriter out(payload);
  out.varint(cursor.turn);
  for (const Mark& mark : cursor.marks) {
    out.varint(mark.position);
    out.fixed(mark.at, kTimeBytes);
  }
  return seal(CursorKind::kShardedFeed, payload, shards_->engine);
}

// Returns whether the cursor has reached the ends. While a database is down the others' changes
// still arrive, and its failure is thrown when there are none.
bool Feed::advance(Cursor& cursor, const LastChanges& ends, std::size_t limit,
                   const Take& take) const {
  Witnesses witnesses(*shards_);
  std::size_t taken = 0;
  bool is_full = false;
  bool is_at_end = true;
  for (std::size_t i = 0, first = cursor.turn; i < shards_->size(); ++i) {
    const Shard shard = (first + i) % shards_->size();
    Mark& mark = cursor.marks[shard];
    const Mark end = ends.marks[shard].value_or(mark);
    if (mark.position > end.position ||
        (mark.position == end.position && !same_time(mark.at, end.at)))
      throw Failure(cursor_expired());
    if (mark.position < end.position && !is_full) {
      mark = witnesses.read(shard, [&](Session& session) {
        const JournalPage page = read_changes(
            session, mark.position, std::min(limit - taken, end.position - mark.position));
        if (page.started_at && !same_time(*page.started_at, mark.at))
          throw Failure(cursor_expired());
        if (page.changes.empty()) return end;
        const std::size_t count = take(session, page.changes);
        taken += count;
        is_full = taken == limit || count < page.changes.size();
        return count == 0 ? mark : page.changes[count - 1].mark;
      });
      cursor.turn = (shard + 1) % shards_->size();
    }
    is_at_end = is_at_end && mark.position >= end.position;
  }
  if (ends.failure && taken == 0) throw Failure(*ends.failure);
  witnesses.await_durability();
  return is_at_end && !ends.failure;
}

ChangePage Feed::changes(std::string_view cursor, std::size_t limit) const {
  Cursor next = decode(cursor);
  if (cursor == ChangeFeed::kFromNow) return {.next_cursor = encode(next), .caught_up = true};
  ChangePage page;
  PageBudget budget;
  std::set<OrderId> sent;
  const auto take = [&](Session& session, std::span<const Change> changes) {
    std::vector<OrderId> ids;
    for (const Change& change : changes) ids.push_back(change.id);
    const Shelf shelf(session, kOrders, ids);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      std::optional<Order> order = sent.contains(ids[i]) ? std::nullopt : shelf.find(ids[i]);
      if (!order) continue;
      if (!budget.admits(*order)) return i;
      sent.insert(ids[i]);
      page.orders.push_back(*std::move(order));
    }
    return ids.size();
  };
  page.caught_up = advance(next, heads_->ask(), limit, take);
  page.next_cursor = encode(next);
  return page;
}

Feed::ChangedIds Feed::changed_ids(std::string_view cursor, std::string_view until,
                                   std::size_t limit) const {
  Cursor next = decode(cursor);
  const std::vector<Mark> ends = decode(until).marks;
  ChangedIds page;
  page.caught_up = advance(next, {{ends.begin(), ends.end()}}, limit,
                           [&page](Session& /*session*/, std::span<const Change> changes) {
                             for (const Change& change : changes) page.ids.push_back(change.id);
                             return changes.size();
                           });
  page.next_cursor = encode(next);
  return page;
}

ChangePage Feed::scan(std::string_view cursor, std::size_t limit) const {
  constexpr std::size_t kMaxStockedBytes = std::size_t{16} << 20;
  Shard shard = 0;
  OrderId first = 0;
  if (!cursor.empty()) {
    const std::string payload = unseal(CursorKind::kShardedScan, cursor, shards_->engine);
    ByteReader in(payload);
    shard = in.varint();
    first = in.varint();
  }
  if (shard >= shards_->size()) return {.next_cursor = std::string(cursor), .caught_up = true};
  return shards_->read(shard, View::kLatest, [&](Session& session) {
    const Rows rows = session.read(Scan{.table = &kOrders,
                                        .range = {.from = {{first}}},
                                        .limit = limit,
                                        .max_text_bytes = kMaxStockedBytes / limit});
    Shelf shelf(session, kOrders);
    shelf.stock(rows);
    ChangePage page;
    PageBudget budget;
    OrderId next = first;
    for (const Row& row : rows) {
      std::optional<Order> order = shelf.find(number_in(row[OrderCell::kId]));
      if (!order || !budget.admits(*order)) break;
      next = order->id + 1;
      page.orders.push_back(*std::move(order));
    }
    const bool ends_shard = rows.size() < limit && page.orders.size() == rows.size();
    std::string payload;
    ByteWriter out(payload);
    out.varint(ends_shard ? shard + 1 : shard);
    out.varint(ends_shard ? 0 : next);
    page.next_cursor = seal(CursorKind::kShardedScan, payload, shards_->engine);
    page.caught_up = ends_shard && shard + 1 == shards_->size();
    return page;
  });
}

std::unique_ptr<ChangeFeed::Watch> Feed::watch(std::string_view cursor,
                                               std::function<void()> ready) {
  // With a bad cursor it has none, and is ready at once.
  std::vector<std::uint64_t> positions;
  for (const Mark& mark : guarded<Cursor>([&] { return decode(cursor); }).value_or(Cursor()).marks)
    positions.push_back(mark.position);
  return heads_->watch(std::move(positions), std::move(ready));
}

}  // namespace orderbase::sharded
