#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "store/sharded/shards.h"

// Each shard stores, for every source, the mark of the last change that was relayed to it. A mark
// that its source's journal lacks shows that one of the two has gone back in time. All of it
// throws.
namespace orderbase::sharded {

// What ids skip after a loss: more than the orders that a database takes between two backups.
inline constexpr std::uint64_t kSkippedSequences = std::uint64_t{1} << 32;

// By source.
std::vector<Mark> read_relay_marks(Session& target, std::size_t shards);
void write_relay_marks(Transaction& target, const std::vector<Mark>& marks);

// The stored marks of one source, over some targets.
struct MarkRange {
  Mark lowest;
  Mark highest;
};

// By source, over all shards or over the given ones.
std::vector<MarkRange> read_mark_ranges(const Shards& shards);
std::vector<MarkRange> read_mark_ranges(const Shards& shards, const std::vector<Shard>& targets);

// Posts the RepairNotice if the source lacks either mark, or if a target has yet to get the changes
// up to `missing_until`, which cannot be read.
void check_relay_marks(const Shards& shards, Shard source, const MarkRange& marks,
                       std::uint64_t missing_until = 0);
// For every source.
void check_relay_marks(const Shards& shards);

}  // namespace orderbase::sharded
