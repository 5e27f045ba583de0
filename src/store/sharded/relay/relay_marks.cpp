#include "store/sharded/relay/relay_marks.h"

#include <algorithm>
#include <array>
#include <numeric>

#include <fmt/core.h>

#include "store/sharded/engine/rows.h"
#include "store/sharded/tables/journal.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

const Key kMarksKey{"delivered"};

// Appends an empty change that is later than the lost ones, whatever the database's clock says, so
// that the targets get a valid mark again. Ids skip ahead, so that lost orders' ids are not reused.
void move_head_past(const Shards& shards, Shard source, const JournalMark& lost) {
  shards.write(source, [&lost](Transaction& transaction) {
    Head& head = transaction.head();
    if (head.last_change > lost) return;
    head.last_change.at = lost.at + 1;
    head.sequence += kSkippedSequences;
    std::array<Change, 1> empty;
    append_changes(transaction, empty);
    transaction.commit();
  });
}

}  // namespace

std::vector<JournalMark> read_relay_marks(Session& target, std::size_t shards) {
  const Rows rows = target.read(Lookup{&kRelay, {kMarksKey}});
  std::vector<JournalMark> marks(shards);
  try {
    std::string_view text = rows.empty() ? std::string_view() : text_in(rows.front()[1]);
    for (auto mark = marks.begin(); mark != marks.end() && !text.empty(); ++mark) {
      std::string_view line = take_line(text);
      *mark = {static_cast<Timestamp>(take_number(line)), take_number(line)};
    }
  } catch (const MalformedBytes&) {
    std::ranges::fill(marks, JournalMark());  // redelivering everything is slow but safe
  }
  return marks;
}

void write_relay_marks(Transaction& target, const std::vector<JournalMark>& marks) {
  std::string text;
  for (const JournalMark& mark : marks) text += fmt::format("{}\t{}\n", mark.at, mark.position);
  target.put(kRelay, joined(kMarksKey, {text}));
}

std::vector<MarkRange> read_mark_ranges(const Shards& shards) {
  std::vector<Shard> all(shards.size());
  std::iota(all.begin(), all.end(), 0);
  return read_mark_ranges(shards, all);
}

std::vector<MarkRange> read_mark_ranges(const Shards& shards, const std::vector<Shard>& targets) {
  std::vector<MarkRange> ranges(shards.size(), {.lowest = {kLatestTime}});
  for (const Shard target : targets) {
    const std::vector<JournalMark> marks =
        shards.read(target, ReadMode::kLatest,
                    [&](Session& session) { return read_relay_marks(session, shards.size()); });
    for (auto range = ranges.begin(); const JournalMark& mark : marks) {
      *range = {std::min(range->lowest, mark), std::max(range->highest, mark)};
      ++range;
    }
  }
  return ranges;
}

void check_relay_marks(const Shards& shards, Shard source, const MarkRange& marks,
                       std::uint64_t missing_until) {
  const bool is_whole =
      marks.lowest.position >= missing_until &&
      shards.read(source, ReadMode::kLatest, [&marks](Session& session) {
        return has_mark(session, marks.lowest) && has_mark(session, marks.highest);
      });
  if (is_whole) return;
  shards.repair_notice->set(
      shards, fmt::format("shard {} lacks changes that the relay has delivered or still needs, as "
                          "after a restore or a failover",
                          source));
  move_head_past(shards, source, marks.highest);
}

void check_relay_marks(const Shards& shards) {
  const std::vector<MarkRange> ranges = read_mark_ranges(shards);
  for (Shard source = 0; source < ranges.size(); ++source)
    check_relay_marks(shards, source, ranges[source]);
}

}  // namespace orderbase::sharded
