#include "store/sharded/tables/due_orders.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {

std::uint64_t read_next_due(Session& session) {
  const Rows first = session.read(Scan{&kDue});
  // In the head, 0 means none.
  return first.empty() ? 0 : std::max<std::uint64_t>(number_in(first[0][DueCell::kAt]), 1);
}

void update_next_due(Transaction& transaction) {
  const std::uint64_t next_due = read_next_due(transaction);
  transaction.head().next_due = next_due;
}

std::vector<OrderId> read_due_orders(const Shards& shards, Heads& heads, Timestamp now,
                                     std::size_t limit) {
  const LastChanges last = heads.fetch();
  const auto until = static_cast<std::uint64_t>(std::clamp<Timestamp>(now, 1, kLatestTime));
  std::deque<std::pair<Shard, Key>> unread;  // each with the key to go on after
  for (const auto& [shard, head] : last.heads) {
    if (head.next_due != 0 && head.next_due <= until) unread.emplace_back(shard, Key());
  }
  std::vector<OrderId> ids;
  for (; !unread.empty() && ids.size() < limit; unread.pop_front()) {
    const Shard shard = unread.front().first;
    const std::size_t share = 1 + (limit - ids.size() - 1) / unread.size();
    const Scan scan{&kDue, {.from = excluding(unread.front().second), .to = {{until}}}, share};
    const Rows rows = shards.read(shard, ReadMode::kLatest,
                                  [&scan](Session& session) { return session.read(scan); });
    for (const Row& row : rows) ids.push_back(number_in(row[DueCell::kId]));
    if (rows.size() == share) unread.emplace_back(shard, rows.back());
  }
  if (ids.empty() && last.failure) throw Failure(*last.failure);
  return ids;
}

}  // namespace orderbase::sharded
