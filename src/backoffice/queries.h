#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/decimal.h"
#include "base/time.h"
#include "store/queries.h"

// The queries that the back office takes, and their results.
namespace orderbase::backoffice {

inline constexpr std::size_t kMaxTextBytes = 1'000;    // of a filter's text
inline constexpr std::size_t kMaxWords = 32;           // of that text
inline constexpr std::size_t kMaxAlternatives = 100;   // of its types, its symbols, or its statuses
inline constexpr std::size_t kMaxPageDepth = 100'000;  // orders up to the end of a numbered page
inline constexpr std::size_t kMaxReportRows = 100'000;

// No part is required.
struct Filter : OrderFilter {
  std::optional<Decimal> min_amount;  // both inclusive
  std::optional<Decimal> max_amount;
  std::optional<std::string> sku;
  std::string text;  // UTF-8. Each of its words must occur, perhaps inside a longer one
};

// By amount, each symbol's orders come together, in the order of the symbols' names.
enum class SortBy : std::uint8_t { kCreatedAt, kAmount };

// What an order is sorted by, in either sort. Ties go by id.
struct SortKey {
  Timestamp created_at = 0;
  Decimal amount;
  OrderId id = 0;
  std::string symbol;

  static SortKey of(const Order& order) {
    return {order.created_at, order.amount, order.id, order.symbol};
  }
};

struct SearchQuery {
  Filter filter;
  SortBy sort = SortBy::kCreatedAt;
  bool ascending = false;
  std::optional<SortKey> after;  // the last order of the page before
  std::size_t skip = 0;
  std::size_t limit = 20;
  bool with_total = false;
};

enum class Period : std::uint8_t { kMinute, kFiveMinutes, kHour, kDay, kWeek, kMonth };
enum class Dimension : std::uint8_t { kBuyer, kSeller, kType, kStatus, kSku };
enum class Measure : std::uint8_t { kCount, kAmount, kSettled };

struct ReportQuery {
  Filter filter;
  std::optional<Period> period;
  TimeZone zone;
  std::vector<Dimension> dimensions;  // without repeats
  std::optional<Measure> sort;        // otherwise, and for ties: period, names and symbol
  bool ascending = true;
  std::optional<std::size_t> limit;

  // Amounts of different symbols are never compared, so `sort` and `limit` then apply to each.
  bool ranks_amounts() const { return sort && sort != Measure::kCount; }
};

struct ReportRow {
  Timestamp period = 0;            // its start
  std::vector<std::string> names;  // for each dimension
  std::string symbol;
  std::uint64_t count = 0;
  Decimal amount;
  Decimal settled;
  Decimal quantity;  // by SKU only
};

struct Freshness {
  bool caught_up = false;  // the answer has every change that was acknowledged before the question
  Timestamp lag_ms = 0;    // else the age of the oldest change that it may lack
  Timestamp complete_at = 0;     // it has every change from before then, and perhaps later ones
  std::uint64_t generation = 0;  // changes when the copy is started again
  std::size_t damaged = 0;       // orders that it lacks because the store cannot read them

  bool is_complete() const { return caught_up && damaged == 0; }
};

template <typename T>
struct Answer {
  T value;
  Freshness freshness;
};

struct Status {
  std::uint64_t orders = 0;
  std::uint64_t disk_bytes = 0;
  std::optional<Timestamp> retained_from;
  std::optional<std::string> problem;  // why it is not following the feed
};

}  // namespace orderbase::backoffice
