#pragma once

#include <optional>
#include <span>
#include <stop_token>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "counters/engine.h"
#include "counters/redis/keyspace.h"

// The operations behind counters/engine.h. All of them block, and may throw MalformedBytes.
namespace orderbase::counters::on_redis {

// increments.cpp
Result<Outcome> apply(const Keyspace& space, const AddIncrements& write, Timestamp now);

// counter_reads.cpp
Result<std::optional<Extent>> read_extent(const Keyspace& space, std::string_view name);
Result<std::vector<Bucket>> read_buckets(const Keyspace& space, std::string_view name,
                                         std::string_view member, const BucketRange& range);
Result<> visit_members(const Keyspace& space, std::string_view name,
                       std::span<const BucketRange> ranges, const Engine::MemberVisitor& visit);

// removal.cpp
Result<Outcome> apply(const Keyspace& space, const EraseCounter& write, Timestamp now);
Result<> remove_expired(const Keyspace& space, Timestamp now, const std::stop_token& stop);

// boards.cpp
Result<Outcome> apply(const Keyspace& space, const ChangeMembers& write, Timestamp now);
Result<Outcome> apply(const Keyspace& space, const EraseMember& write, Timestamp now);
Result<Outcome> apply(const Keyspace& space, const EraseBoard& write, Timestamp now);
Result<BoardPage> read_page(const Keyspace& space, const BoardQuery& query);
Result<std::optional<RankedMember>> read_member(const Keyspace& space, std::string_view board,
                                                std::string_view member, const Sorting& sorting);

}  // namespace orderbase::counters::on_redis
