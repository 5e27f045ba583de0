#include "store/sharded/read/feed.h"

#include <algorithm>
#include <set>

#include "base/log.h"
#include "store/feed.h"
#include "store/queries.h"
#include "store/sharded/tables/order_loader.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

// A cursor keeps only the low bytes of each mark's time, which is enough to tell histories apart.
constexpr int kTimeBytes = 3;

bool same_time(Timestamp one, Timestamp other) {
  return (one ^ other) % (Timestamp{1} << (8 * kTimeBytes)) == 0;
}

// Checks that the cursor is from this store, and returns its payload after the store's id.
std::string unseal(CursorKind kind, std::string_view text, const Engine& engine) {
  const std::string payload = or_throw(decode_feed_cursor(kind, text));
  ByteReader in(payload);
  if (in.fixed() != engine.store_id()) throw Failure(cursor_expired());
  return std::string(in.rest());
}

std::string seal(CursorKind kind, std::string_view rest, const Engine& engine) {
  std::string payload;
  ByteWriter(payload).fixed(engine.store_id());
  return encode_feed_cursor(kind, payload.append(rest));
}

}  // namespace

struct Feed::ScanPosition {
  Shard shard = 0;
  OrderId first = 0;
};

struct Feed::Cursor {
  std::vector<JournalMark> marks;
  // The next page starts at this shard, so that a busy shard cannot starve the others.
  Shard first_shard = 0;
  std::optional<ScanPosition> scan;  // set until the first scan of all orders has ended
};

class Feed::PageBuilder {
 public:
  explicit PageBuilder(std::size_t limit) : limit_(limit) {}

  std::size_t room() const { return is_full_ ? 0 : limit_ - taken_.size(); }

  // Returns false if the order is too large for what is left of the page.
  bool add(const OrderLoader& loader, OrderId id) {
    if (id == 0 || taken_.contains(id)) return true;
    std::optional<Order> order = find_or_log(loader, id);
    is_full_ = order && !budget_.admits(*order);
    if (is_full_) return false;
    taken_.insert(id);
    if (order) {
      page_.orders.push_back(*std::move(order));
    } else {
      page_.damaged.push_back(id);
    }
    return true;
  }

  ChangePage finish(std::string next_cursor, bool caught_up) {
    page_.next_cursor = std::move(next_cursor);
    page_.caught_up = caught_up;
    return std::move(page_);
  }

 private:
  static std::optional<Order> find_or_log(const OrderLoader& loader, OrderId id) try {
    if (std::optional<Order> order = loader.find(id)) return order;
    throw MalformedBytes("order " + std::to_string(id) + " is missing, though it was once stored");
  } catch (const MalformedBytes& damage) {
    log_error(std::string("a page of the feed or of an export lacks an order: ") + damage.what());
    return std::nullopt;
  }

  std::size_t limit_;
  ChangePage page_;
  PageBudget budget_;
  std::set<OrderId> taken_;
  bool is_full_ = false;
};

Feed::Cursor Feed::present() const {
  const LastChanges last = heads_->fetch();
  if (last.failure) throw Failure(*last.failure);
  Cursor cursor;
  for (const std::optional<JournalMark>& mark : last.marks) cursor.marks.push_back(*mark);
  return cursor;
}

Feed::Cursor Feed::decode(std::string_view text) const {
  Cursor cursor{std::vector<JournalMark>(shards_->size())};
  if (text == ChangeFeed::kFromStart) return cursor;
  if (text == ChangeFeed::kFromNow) return present();
  const std::string payload = unseal(CursorKind::kShardedFeed, text, shards_->engine);
  ByteReader in(payload);
  cursor.first_shard = in.varint() % shards_->size();
  for (JournalMark& mark : cursor.marks) {
    mark.position = in.varint();
    mark.at = static_cast<Timestamp>(in.fixed(kTimeBytes));
  }
  if (!in.at_end()) cursor.scan = ScanPosition{in.varint(), in.varint()};
  return cursor;
}

std::string Feed::encode(const Cursor& cursor) const {
  std::string payload;
  ByteWriter out(payload);
  out.varint(cursor.first_shard);
  for (const JournalMark& mark : cursor.marks) {
    out.varint(mark.position);
    out.fixed(mark.at, kTimeBytes);
  }
  if (cursor.scan) {
    out.varint(cursor.scan->shard);
    out.varint(cursor.scan->first);
  }
  return seal(CursorKind::kShardedFeed, payload, shards_->engine);
}

// Returns whether the cursor has reached `ends`. While a database is down, the other databases'
// changes are still delivered, and its failure is thrown only when there are none.
bool Feed::advance(Cursor& cursor, const LastChanges& ends, std::size_t limit,
                   const Take& take) const {
  std::size_t taken = 0;
  bool is_full = limit == 0;
  bool is_at_end = true;
  for (std::size_t i = 0, first = cursor.first_shard; i < shards_->size(); ++i) {
    const Shard shard = (first + i) % shards_->size();
    JournalMark& mark = cursor.marks[shard];
    const JournalMark end = ends.marks[shard].value_or(mark);
    if (mark.position > end.position ||
        (mark.position == end.position && !same_time(mark.at, end.at)))
      throw Failure(cursor_expired());
    if (mark.position < end.position && !is_full) {
      mark = shards_->read(shard, ReadMode::kLatest, [&](Session& session) {
        const JournalPage page = read_changes(
            session, mark.position, std::min(limit - taken, end.position - mark.position));
        const bool has_cursor_mark =
            mark.position == 0 || (page.started_at && same_time(*page.started_at, mark.at));
        if (!has_cursor_mark || page.changes.empty() || page.missing_until > 0)
          throw Failure(cursor_expired());
        const std::size_t count = take(session, page.changes);
        taken += count;
        is_full = taken == limit || count < page.changes.size();
        return count == 0 ? mark : page.changes[count - 1].mark;
      });
      cursor.first_shard = (shard + 1) % shards_->size();
    }
    is_at_end = is_at_end && mark.position >= end.position;
  }
  if (ends.failure && taken == 0 && limit > 0) throw Failure(*ends.failure);
  return is_at_end && !ends.failure;
}

ChangePage Feed::changes(std::string_view cursor, std::size_t limit) const {
  Cursor next = cursor == ChangeFeed::kFromStart ? present() : decode(cursor);
  if (cursor == ChangeFeed::kFromNow) return {.next_cursor = encode(next), .caught_up = true};
  if (cursor == ChangeFeed::kFromStart) next.scan = ScanPosition();
  PageBuilder builder(limit);
  if (next.scan) {
    while (next.scan->shard < shards_->size() && builder.room() > 0)
      scan_shard(*next.scan, builder);
    if (next.scan->shard < shards_->size() && has_orders_from(*next.scan))
      return builder.finish(encode(next), false);
    next.scan.reset();
    // Changes since the scan began go on the next page. This page may hold older versions of their
    // orders, and a page has each order once.
    const bool caught_up = advance(next, heads_->fetch(), 0, {});
    if (caught_up || builder.room() < limit) return builder.finish(encode(next), caught_up);
  }
  const auto take = [&builder](Session& session, std::span<const Change> changes) {
    std::vector<OrderId> ids;
    for (const Change& change : changes) ids.push_back(change.id);
    const OrderLoader loader(session, kOrders, ids);
    std::size_t count = 0;
    while (count < ids.size() && builder.add(loader, ids[count])) ++count;
    return count;
  };
  const bool caught_up = advance(next, heads_->fetch(), limit, take);
  return builder.finish(encode(next), caught_up);
}

Feed::ChangedIds Feed::changed_ids(std::string_view cursor, std::string_view until,
                                   std::size_t limit) const {
  Cursor next = decode(cursor);
  const std::vector<JournalMark> ends = decode(until).marks;
  ChangedIds page;
  page.caught_up = advance(next, {{ends.begin(), ends.end()}}, limit,
                           [&page](Session& /*session*/, std::span<const Change> changes) {
                             for (const Change& change : changes) {
                               if (change.id != 0) page.ids.push_back(change.id);
                             }
                             return changes.size();
                           });
  page.next_cursor = encode(next);
  return page;
}

// Adds one shard's orders until the page is full, and advances `position` past them.
void Feed::scan_shard(ScanPosition& position, PageBuilder& builder) const {
  constexpr std::size_t kMaxScanBytes = std::size_t{16} << 20;
  const std::size_t limit = builder.room();
  position =
      shards_->read(position.shard, ReadMode::kLatest, [&](Session& session) -> ScanPosition {
        const Rows rows = session.read(Scan{.table = &kOrders,
                                            .range = {.from = {{position.first}}},
                                            .limit = limit + 1,
                                            .max_text_bytes = kMaxScanBytes / limit});
        OrderLoader loader(session, kOrders);
        loader.add_rows(rows);
        for (const Row& row : rows) {
          const OrderId id = number_in(row[OrderCell::kId]);
          if (builder.room() == 0 || !builder.add(loader, id)) return {position.shard, id};
        }
        return {position.shard + 1, 0};
      });
}

bool Feed::has_orders_from(ScanPosition position) const {
  for (; position.shard < shards_->size(); position = {position.shard + 1, 0}) {
    const Scan next{.table = &kOrders, .range = {.from = {{position.first}}}, .max_text_bytes = 0};
    const auto read = [&next](Session& session) { return session.read(next); };
    if (!shards_->read(position.shard, ReadMode::kLatest, read).empty()) return true;
  }
  return false;
}

ChangePage Feed::scan(std::string_view cursor, std::size_t limit) const {
  ScanPosition position;
  if (!cursor.empty()) {
    const std::string payload = unseal(CursorKind::kShardedScan, cursor, shards_->engine);
    ByteReader in(payload);
    position = {in.varint(), in.varint()};
  }
  PageBuilder builder(limit);
  if (position.shard < shards_->size()) scan_shard(position, builder);
  std::string payload;
  ByteWriter out(payload);
  out.varint(position.shard);
  out.varint(position.first);
  return builder.finish(seal(CursorKind::kShardedScan, payload, shards_->engine),
                        position.shard >= shards_->size());
}

std::unique_ptr<ChangeFeed::Watch> Feed::watch(std::string_view cursor,
                                               std::function<void()> ready) {
  // A bad cursor, or one that is still scanning, gives no positions, so the watch fires at once.
  const Cursor decoded = guarded<Cursor>([&] { return decode(cursor); }).value_or(Cursor());
  std::vector<std::uint64_t> positions;
  for (const JournalMark& mark : decoded.scan ? std::vector<JournalMark>() : decoded.marks)
    positions.push_back(mark.position);
  return heads_->watch(std::move(positions), std::move(ready));
}

}  // namespace orderbase::sharded
