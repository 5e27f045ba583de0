#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "base/text.h"
#include "counters/queries.h"
#include "counters/tiers.h"
#include "redis/client.h"

// The names of all keys. README.md describes their values.
namespace orderbase::counters::on_redis {

// A tier and a bucket number in one integer, which sorts by both and is exact as a Redis score.
using BucketId = std::int64_t;
inline constexpr BucketId kIdsPerTier = 1'000'000'000'000;

inline BucketId bucket_id(Tier tier, std::int64_t bucket) {
  return static_cast<BucketId>(tier) * kIdsPerTier + bucket;
}

inline std::string settings_key(const redis::Location& location) {
  return location.prefix + ":settings";
}

// The keys of the counters and boards that share a hash slot. A name comes last, after the braces
// that choose the slot, so it needs no escaping.
class KeyGroup {
 public:
  KeyGroup(std::string_view prefix, std::size_t number)
      : start_(fmt::format("{}:{{{}}}:", prefix, number)) {}

  std::string refs() const { return start_ + "refs"; }
  std::string names(Collection collection) const {
    return start_ + (collection == Collection::kCounters ? "counters" : "boards");
  }

  std::string oldest(Tier tier) const { return fmt::format("{}oldest:{}", start_, tier); }
  std::string buckets(std::string_view name) const { return key("buckets", name); }
  std::string times(std::string_view name) const { return key("times", name); }
  std::string bucket(std::string_view name, BucketId id) const {
    return fmt::format("{}bucket:{}:{}:{}", start_, id / kIdsPerTier, id % kIdsPerTier, name);
  }

  std::string members(std::string_view board) const { return key("members", board); }
  std::string index(std::string_view board) const { return key("index", board); }

 private:
  std::string key(std::string_view kind, std::string_view name) const {
    return fmt::format("{}{}:{}", start_, kind, name);
  }

  std::string start_;
};

// The client, and the stored settings as they were last read.
struct Keyspace {
  redis::Client* client;
  std::size_t groups;
  Floors floors;

  std::size_t number_of(std::string_view name) const { return hash_of(name) % groups; }
  KeyGroup group(std::size_t number) const { return {client->location().prefix, number}; }
  KeyGroup group_of(std::string_view name) const { return group(number_of(name)); }
};

// Refs that were used before this time have expired.
inline Timestamp live_refs_from(Timestamp now) {
  return now - kRefLifetime + 1;
}

}  // namespace orderbase::counters::on_redis
