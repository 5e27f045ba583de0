#include "store/embedded/read/feed.h"

#include <limits>

#include "orders/erase.h"
#include "store/feed.h"
#include "store/queries.h"

namespace orderbase::embedded {

template <typename Take>
Result<ChangePage> Feed::read_page(const LogView& log, std::string_view cursor, std::size_t limit,
                                   const Take& take) const {
  const Position from = TRY(decode(cursor, log.end()));
  if (from > log.end()) return ChangePage{.next_cursor = std::string(cursor), .caught_up = true};
  ChangePage page{.caught_up = true};
  Position next = log.end();
  PageBudget budget;
  // Skipped records add nothing to the page, so the bytes read need a limit of their own.
  constexpr std::size_t kMaxBytesRead = std::size_t{32} << 20;
  std::size_t bytes_read = 0;
  std::size_t records = 0;
  log.scan(from, [&](Record record) {
    const Position position = record.position;
    const bool has_read_enough = bytes_read >= kMaxBytesRead;
    bytes_read += record.weight();
    std::optional<Order> order = take(std::move(record));
    if (records++ == limit || has_read_enough || (order && !budget.admits(*order))) {
      page.caught_up = false;
      next = position;
      return false;
    }
    if (order) page.orders.push_back(*std::move(order));
    return true;
  });
  page.next_cursor = encode(next);
  return page;
}

Result<ChangePage> Feed::read(const StoreView& view, std::string_view cursor,
                              std::size_t limit) const {
  const bool may_have_erased_details = view.log.has_unfinished_erasures();
  return read_page(view.log, cursor, limit, [&](Record record) {
    // An erasure in format 1 removed earlier versions' details, but left their fingerprints.
    const bool may_be_stripped = record.order.fingerprint && !has_details(record.order);
    if ((may_have_erased_details || may_be_stripped) && view.is_erased_later(record))
      strip_details(record.order);
    return std::move(record.order);
  });
}

Result<ChangePage> Feed::scan(const StoreView& view, std::string_view cursor,
                              std::size_t limit) const {
  return read_page(view.log, cursor, limit, [&view](Record record) -> std::optional<Order> {
    if (record.previous) return std::nullopt;
    return view.latest(std::move(record)).order;
  });
}

std::unique_ptr<ChangeFeed::Watch> Feed::watch(std::string_view cursor,
                                               std::function<void()> ready) {
  // The end is not checked, because a reader may have seen a commit before advance() was called.
  const Result<Position> seen = decode(cursor, std::numeric_limits<Position>::max());
  std::unique_lock lock(mutex_);
  auto watch =
      std::make_unique<ListedWatch<std::function<void()>>>(mutex_, watchers_, ++next_watcher_);
  if (seen && *seen >= end_) {
    watchers_.emplace(next_watcher_, std::move(ready));
  } else {
    lock.unlock();
    ready();
  }
  return watch;
}

void Feed::advance(Position end) {
  decltype(watchers_) woken;  // outlives the lock: destroying a callback may destroy a watch
  const std::scoped_lock lock(mutex_);
  if (std::exchange(end_, end) == end) return;
  woken.swap(watchers_);
  for (const auto& [number, ready] : woken) ready();
}

void Feed::set_epochs(Epochs epochs) {
  auto shared = std::make_shared<const Epochs>(std::move(epochs));
  const std::scoped_lock lock(epochs_mutex_);
  epochs_.swap(shared);
}

std::shared_ptr<const Epochs> Feed::epochs() const {
  const std::scoped_lock lock(epochs_mutex_);
  return epochs_;
}

std::string Feed::encode(Position position) const {
  std::string bytes;
  ByteWriter out(bytes);
  // A leader that has just been replaced may still answer, and does not know the newest epoch.
  out.fixed(is_replica_ ? epochs()->reaching(position) : epochs()->current());
  out.fixed(position);
  return encode_feed_cursor(CursorKind::kEmbedded, bytes);
}

Result<Position> Feed::decode(std::string_view cursor, Position end) const {
  if (cursor == ChangeFeed::kFromStart) return Position{0};
  if (cursor == ChangeFeed::kFromNow) return end;
  const std::string bytes = TRY(decode_feed_cursor(CursorKind::kEmbedded, cursor));
  if (bytes.size() != 2 * sizeof(std::uint64_t)) return malformed_feed_cursor();
  ByteReader in(bytes);
  const std::uint64_t epoch = in.fixed();
  const Position position = in.fixed();
  if (is_replica_) end = std::numeric_limits<Position>::max();
  if (epochs()->includes(epoch, position, end)) return position;
  return cursor_expired();
}

}  // namespace orderbase::embedded
