#include <string>
#include <unordered_map>
#include <utility>

#include "counters/redis/operations.h"

namespace orderbase::counters::on_redis {
namespace {

using redis::Command;
using redis::Reply;

// Small pieces, because Redis serves nobody else meanwhile.
constexpr std::size_t kBucketsAtOnce = 2'000;
constexpr std::size_t kScansAtOnce = 32;
constexpr std::size_t kMembersAScan = 1'000;
// Their sums are held here, at about 100 bytes each.
constexpr std::size_t kMaxTopMembers = 1'000'000;

// Calls `visit` with the span's buckets that exist, at most `count` at a time.
template <typename Visit>
Result<> for_places(const Keyspace& space, std::string_view name, const Span& span,
                    std::size_t count, const Visit& visit) {
  if (span.end - span.first == 1) return visit({place_of(span.tier, span.first)});
  for (Place from = place_of(span.tier, span.first);;) {
    const Reply found = TRY(space.client->run(Command("ZRANGE", space.group_of(name).buckets(name),
                                                      from, place_of(span.tier, span.end) - 1,
                                                      "BYSCORE", "LIMIT", 0, count)));
    std::vector<Place> places;
    places.reserve(found.elements.size());
    for (const Reply& place : found.elements) places.push_back(place.number());
    TRY(visit(places));
    if (places.size() < count) return {};
    from = places.back() + 1;
  }
}

using Sums = std::unordered_map<std::string, Wide>;

Result<> check_size(const Sums& sums) {
  if (sums.size() <= kMaxTopMembers) return {};
  return Error{ErrorCode::kTooLarge,
               fmt::format("on Redis, top ranks at most {} members; ask for a shorter period, or "
                           "keep a board",
                           kMaxTopMembers)};
}

// Adds a bucket's members to the sums, from the first page of a scan on.
Result<> add_bucket(const Keyspace& space, const std::string& key, Reply page, Sums& sums) {
  Sums own;  // a scan may give a member twice
  while (true) {
    const Reply& cells = page[1];
    for (std::size_t i = 0; i < cells.elements.size(); i += 2)
      own[cells[i].text] = cells[i + 1].number();
    TRY(check_size(own));
    if (page[0].text == "0") break;
    page = TRY(space.client->run(Command("HSCAN", key, page[0].text, "COUNT", kMembersAScan)));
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
                                         std::string_view member, const Span& span) {
  const Group group = space.group_of(name);
  std::vector<Bucket> buckets;
  TRY(for_places(space, name, span, kBucketsAtOnce,
                 [&](const std::vector<Place>& places) -> Result<> {
                   std::vector<Command> reads;
                   reads.reserve(places.size());
                   for (const Place place : places)
                     reads.emplace_back("HGET", group.bucket(name, place), member);
                   const std::vector<Reply> values = TRY(space.client->run_all(reads));
                   for (std::size_t i = 0; i < places.size(); ++i) {
                     if (!values[i].is_nil())
                       buckets.push_back({places[i] % kPlacesATier, values[i].number()});
                   }
                   return {};
                 }));
  return buckets;
}

Result<> visit_members(const Keyspace& space, std::string_view name, std::span<const Span> spans,
                       const Engine::MemberVisitor& visit) {
  const Group group = space.group_of(name);
  Sums sums;
  const auto add_buckets = [&](const std::vector<Place>& places) -> Result<> {
    std::vector<Command> scans;
    scans.reserve(places.size());
    for (const Place place : places)
      scans.emplace_back("HSCAN", group.bucket(name, place), 0, "COUNT", kMembersAScan);
    std::vector<Reply> pages = TRY(space.client->run_all(scans));
    for (std::size_t i = 0; i < places.size(); ++i)
      TRY(add_bucket(space, group.bucket(name, places[i]), std::move(pages[i]), sums));
    return {};
  };
  for (const Span& span : spans) TRY(for_places(space, name, span, kScansAtOnce, add_buckets));
  sums.erase("");
  for (const auto& [member, sum] : sums) visit(member, sum);
  return {};
}

}  // namespace orderbase::counters::on_redis
