// Deletes counters and expired data. Both work in small steps, because a script must name its keys
// and blocks Redis while it runs.

#include <string>

#include "counters/redis/operations.h"
#include "counters/redis/scripts.h"

namespace orderbase::counters::on_redis {
namespace {

using redis::Command;
using redis::Reply;
using redis::Script;

constexpr std::size_t kBucketsPerStep = 1'000;
constexpr std::size_t kNamesPerStep = 50;
constexpr std::size_t kRefsPerStep = 10'000;

void add_buckets(Script& script, const KeyGroup& group, std::string_view name, const Reply& ids) {
  for (const Reply& id : ids.elements)
    script.keys(group.bucket(name, id.number())).arguments(id.text);
}

Command first_between(const std::string& key, BucketId first, BucketId last, std::size_t count) {
  return Command("ZRANGE", key, first, last, "BYSCORE", "LIMIT", 0, count);
}

// Returns whether it found expired buckets.
Result<bool> remove_some_buckets(const Keyspace& space, const KeyGroup& group, Tier tier) {
  const BucketId first = bucket_id(tier, 0);
  const BucketId last_expired = bucket_id(tier, space.floors[tier]) - 1;
  const Reply names =
      TRY(space.client->run(first_between(group.oldest(tier), first, last_expired, kNamesPerStep)));
  std::vector<Command> listings;
  listings.reserve(names.elements.size());
  for (const Reply& name : names.elements)
    listings.push_back(
        first_between(group.buckets(name.text), first, last_expired, kBucketsPerStep));
  const std::vector<Reply> expired = TRY(space.client->run_all(listings));

  std::vector<Command> removals;
  for (std::size_t i = 0; i < expired.size(); ++i) {
    const std::string& name = names[i].text;
    Script script(kCleanScript);
    script.keys(group.oldest(tier), group.buckets(name));
    script.arguments(name, first, first + kIdsPerTier - 1);
    add_buckets(script, group, name, expired[i]);
    removals.push_back(script.command());
  }
  TRY(space.client->run_all(removals));
  return !removals.empty();
}

// Refs are removed by time and not by name, because one that is used again meanwhile must stay.
Result<bool> remove_some_refs(const Keyspace& space, const KeyGroup& group, Timestamp now) {
  const Timestamp last_expired = live_refs_from(now) - kHour;
  const Reply far = TRY(
      space.client->run(Command("ZRANGE", group.refs(), kRefsPerStep, kRefsPerStep, "WITHSCORES")));
  const Timestamp last =
      far.elements.empty() ? last_expired : std::min(last_expired, far[1].number());
  TRY(space.client->run(Command("ZREMRANGEBYSCORE", group.refs(), "-inf", last)));
  return last < last_expired;
}

// Returns how many buckets are left.
Result<std::int64_t> erase_some(const Keyspace& space, const std::string& name) {
  const KeyGroup group = space.group_of(name);
  const Reply ids =
      TRY(space.client->run(Command("ZRANGE", group.buckets(name), 0, kBucketsPerStep - 1)));
  Script script(kEraseCounterScript);
  script.keys(group.names(Collection::kCounters));
  for (Tier tier = 0; tier < kAllTime; ++tier) script.keys(group.oldest(tier));
  script.keys(group.buckets(name), group.times(name)).arguments(name, bucket_id(kAllTime, 0));
  add_buckets(script, group, name, ids);
  return TRY(space.client->run(script.command(), redis::Resend::kNever)).number();
}

}  // namespace

Result<Outcome> apply(const Keyspace& space, const EraseCounter& write, Timestamp /*now*/) {
  // This is enough for ten million buckets. The limit ends the loop if new buckets keep appearing.
  constexpr int kMaxSteps = 10'000;
  Result<std::int64_t> left = TRY(erase_some(space, write.name));
  for (int step = 1; left && *left > 0 && step < kMaxSteps; ++step)
    left = erase_some(space, write.name);
  if (left && *left == 0) return Outcome::kApplied;
  return Error{ErrorCode::kOutcomeUnknown, "the counter is only partly deleted; delete it again" +
                                               (left ? "" : ": " + left.error().message)};
}

Result<> remove_expired(const Keyspace& space, Timestamp now, const std::stop_token& stop) {
  for (std::size_t number = 0; number < space.groups; ++number) {
    const KeyGroup group = space.group(number);
    for (bool has_more = true; has_more && !stop.stop_requested();) {
      has_more = TRY(remove_some_refs(space, group, now));
      for (Tier tier = 0; tier < kAllTime; ++tier)
        has_more |= TRY(remove_some_buckets(space, group, tier));
    }
  }
  return {};
}

}  // namespace orderbase::counters::on_redis
