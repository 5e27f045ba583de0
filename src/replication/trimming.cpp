#include "replication/trimming.h"

#include <algorithm>

namespace orderbase::replication {

Result<> trim_behind(SharedLog& log, std::uint64_t position, std::uint64_t tag,
                     const Timing& timing, const Environment& environment) {
  const LogState before = TRY(log.inspect());
  if (position <= before.first) return {};
  environment.sleep(3 * timing.heartbeat);
  const LogState after = TRY(log.inspect());
  std::uint64_t first = position;
  for (const Member& member : after.members) {
    const bool has_announced = std::ranges::find(before.members, member) == before.members.end();
    if (has_announced && member.is_ready) first = std::min(first, member.position);
  }
  const std::optional<EntryHead> head = TRY(log.read_head(position));
  if (!head || head->tag != tag || first <= after.first) return {};
  return log.trim(first);
}

}  // namespace orderbase::replication
