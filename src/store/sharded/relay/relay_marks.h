#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "store/sharded/tables/shards.h"

// Each shard stores, for every source, the mark of the last change that was relayed to it. If the
// source's journal lacks that mark, one of the two shards has lost commits. These functions throw a
// Failure.
namespace orderbase::sharded {

// Ids skip this many after a loss. It is more than a database takes between two backups.
inline constexpr std::uint64_t kSkippedSequences = std::uint64_t{1} << 32;

// The marks are indexed by source.
std::vector<JournalMark> read_relay_marks(Session& target, std::size_t shards);
void write_relay_marks(Transaction& target, const std::vector<JournalMark>& marks);

// The lowest and highest marks that some targets have stored for one source.
struct MarkRange {
  JournalMark lowest;
  JournalMark highest;
};

// These two return a range for each source, over all shards or over the given targets.
std::vector<MarkRange> read_mark_ranges(const Shards& shards);
std::vector<MarkRange> read_mark_ranges(const Shards& shards, const std::vector<Shard>& targets);

// Sets the RepairNotice if the source lacks either mark, or if a target still needs the changes up
// to `missing_until`, which can no longer be read.
void check_relay_marks(const Shards& shards, Shard source, const MarkRange& marks,
                       std::uint64_t missing_until = 0);
// Does the same for every source.
void check_relay_marks(const Shards& shards);

}  // namespace orderbase::sharded
