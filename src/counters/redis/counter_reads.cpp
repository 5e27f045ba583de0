#include <string>
#include <unordered_map>
#include <utility>

#include "counters/redis/operations.h"

namespace orderbase::counters::on_redis {
namespace {

using redis::Command;
using redis::Reply;

// Reads are kept small, because Redis serves no other client during one.
constexpr std::size_t kBucketsPerRead = 2'000;
constexpr std::size_t kScansPerRead = 32;
constexpr std::size_t kMembersPerScan = 1'000;
// The members' sums are held in this process, at about 100 bytes each.
constexpr std::size_t kMaxTopMembers = 1'000'000;

// Calls `visit` with the ids of the range's buckets that exist, at most `count` at a time.
template <typename Visit>
Result<> for_bucket_ids(const Keyspace& space, std::string_view name, const BucketRange& range,
                        std::size_t count, const Visit& visit) {
  if (range.end - range.first == 1) return visit({bucket_id(range.tier, range.first)});
  for (BucketId from = bucket_id(range.tier, range.first);;) {
    const Reply found = TRY(space.client->run(Command("ZRANGE", space.group_of(name).buckets(name),
                                                      from, bucket_id(range.tier, range.end) - 1,
                                                      "BYSCORE", "LIMIT", 0, count)));
    std::vector<BucketId> ids;
    ids.reserve(found.elements.size());
    for (const Reply& id : found.elements) ids.push_back(id.number());
    TRY(visit(ids));
    if (ids.size() < count) return {};
    from = ids.back() + 1;
  }
}

using Sums = std::unordered_map<std::string, Int128>;

Result<> check_size(const Sums& sums) {
  if (sums.size() <= kMaxTopMembers) return {};
  return Error{ErrorCode::kTooLarge,
               fmt::format("on Redis, top ranks at most {} members; ask for a shorter period, or "
                           "keep a board",
                           kMaxTopMembers)};
}

// Adds a bucket's members to the sums. `page` is the first reply of its HSCAN.
Result<> add_bucket(const Keyspace& space, const std::string& key, Reply page, Sums& sums) {
  Sums own;  // a scan may give a member twice
  while (true) {
    const Reply& cells = page[1];
    for (std::size_t i = 0; i < cells.elements.size(); i += 2)
      own[cells[i].text] = cells[i + 1].number();
    TRY(check_size(own));
    if (page[0].text == "0") break;
    page = TRY(space.client->run(Command("HSCAN", key, page[0].text, "COUNT", kMembersPerScan)));
  }
  sums.merge(own);
  for (const auto& [member, value] : own) sums[member] += value;
  return check_size(sums);
}

}  // namespace

Result<std::optional<Extent>> read_extent(const Keyspace& space, std::string_view name) {
  const Reply times = TRY(space.client->run(
      Command("ZMSCORE", space.group_of(name).times(name), "earliest", "latest")));
  if (times[0].is_nil()) return std::nullopt;
  return Extent{times[0].number(), times[1].number()};
}

Result<std::vector<Bucket>> read_buckets(const Keyspace& space, std::string_view name,
                                         std::string_view member, const BucketRange& range) {
  const KeyGroup group = space.group_of(name);
  std::vector<Bucket> buckets;
  TRY(for_bucket_ids(space, name, range, kBucketsPerRead,
                     [&](const std::vector<BucketId>& ids) -> Result<> {
                       std::vector<Command> reads;
                       reads.reserve(ids.size());
                       for (const BucketId id : ids)
                         reads.emplace_back("HGET", group.bucket(name, id), member);
                       const std::vector<Reply> values = TRY(space.client->run_all(reads));
                       for (std::size_t i = 0; i < ids.size(); ++i) {
                         if (!values[i].is_nil())
                           buckets.push_back({ids[i] % kIdsPerTier, values[i].number()});
                       }
                       return {};
                     }));
  return buckets;
}

Result<> visit_members(const Keyspace& space, std::string_view name,
                       std::span<const BucketRange> ranges, const Engine::MemberVisitor& visit) {
  const KeyGroup group = space.group_of(name);
  Sums sums;
  const auto add_buckets = [&](const std::vector<BucketId>& ids) -> Result<> {
    std::vector<Command> scans;
    scans.reserve(ids.size());
    for (const BucketId id : ids)
      scans.emplace_back("HSCAN", group.bucket(name, id), 0, "COUNT", kMembersPerScan);
    std::vector<Reply> pages = TRY(space.client->run_all(scans));
    for (std::size_t i = 0; i < ids.size(); ++i)
      TRY(add_bucket(space, group.bucket(name, ids[i]), std::move(pages[i]), sums));
    return {};
  };
  for (const BucketRange& range : ranges)
    TRY(for_bucket_ids(space, name, range, kScansPerRead, add_buckets));
  sums.erase("");
  for (const auto& [member, sum] : sums) visit(member, sum);
  return {};
}

}  // namespace orderbase::counters::on_redis
