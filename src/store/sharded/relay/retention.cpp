#include <algorithm>

#include "base/log.h"
#include "base/threads.h"
#include "store/sharded/relay/relay.h"
#include "store/sharded/relay/relay_marks.h"
#include "store/sharded/tables/journal.h"

namespace orderbase::sharded {

void trim_journals(const Shards& shards, Timestamp retention_ms, const std::stop_token& stop) {
  // The pause between two transactions lets the shard's writers take the lock.
  constexpr std::chrono::milliseconds kPause(20);
  const std::vector<MarkRange> relayed = read_mark_ranges(shards);
  for (Shard shard = 0; shard < shards.size() && !stop.stop_requested(); ++shard) {
    const auto erase_some = [&](Transaction& transaction) {
      JournalMark until = relayed[shard].lowest;
      until.at = std::min(until.at, transaction.now() - retention_ms);
      if (erase_changes(transaction, until) == 0) return false;
      transaction.commit();
      return true;
    };
    while (shards.write(shard, erase_some) && pause_for(kPause, stop)) continue;
  }
}

std::jthread start_trimming(const Shards& shards, Timestamp retention_ms) {
  return std::jthread([&shards, retention_ms](const std::stop_token& stop) {
    const std::chrono::milliseconds interval(
        std::clamp<Timestamp>(retention_ms / 10, 1'000, 600'000));
    while (pause_for(interval, stop)) {
      const Result<> trimmed = guarded<void>([&] { trim_journals(shards, retention_ms, stop); });
      if (!trimmed) log_warning("old changes were not erased: " + trimmed.error().message);
    }
  });
}

}  // namespace orderbase::sharded
