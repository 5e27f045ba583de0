#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "backoffice/aggregate.h"
#include "backoffice/group_key.h"
#include "backoffice/periods.h"
#include "backoffice/queries.h"
#include "backoffice/sqlite.h"

// Aggregates of all orders, precomputed for the usual reports.
namespace orderbase::backoffice {

// Each bucket of a tier is made of whole buckets of the one before.
enum class Tier : std::uint8_t { kQuarterHour, kHour, kDay, kMonth };

// One way of grouping, kept in every tier from its finest on.
struct Rollup {
  int number;
  std::vector<Dimension> dimensions;
  Tier finest;

  std::int64_t series(Tier tier) const { return 4 * number + static_cast<int>(tier); }
};

// The smallest first.
std::span<const Rollup> all_rollups();

// The buckets of one copy.
struct Buckets {
  Timestamp offset = 0;

  Span around(Timestamp time, Tier tier) const;
  // The stored number of the bucket that starts at this time.
  std::int64_t number_at(Timestamp start) const { return (start + offset) / (15 * kMinute); }
};

// Changes to the rollups, added up in memory and written in the order of their keys.
class RollupChanges {
 public:
  RollupChanges(sql::Connection& db, Buckets buckets, std::size_t memory_bytes);

  void add(const Order& order, Sign sign);
  void write();

 private:
  Buckets buckets_;
  std::size_t memory_bytes_;
  sql::Statement read_;
  sql::Statement replace_;
  sql::Statement erase_;
  std::unordered_map<std::string, Aggregate> changes_;  // by series, bucket and key
  std::size_t used_bytes_ = 0;
  std::vector<Contribution> contributions_;
};

// About what a map spends on an entry beside its key.
inline constexpr std::size_t kBytesPerAggregate = 320;

}  // namespace orderbase::backoffice
