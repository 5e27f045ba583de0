#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "counters/tiers.h"
#include "counters/writes.h"

// The queries on counters and boards, and their results.
namespace orderbase::counters {

enum class Collection : std::uint8_t { kCounters, kBoards };

struct SeriesQuery {
  std::string name;
  std::string member;  // empty for all
  Step step = Step::k1m;
  std::optional<Timestamp> from;  // by default 60 buckets before `to`, or as many as are kept
  std::optional<Timestamp> to;    // by default just after now
  TimeZone zone;
};

struct Point {
  Timestamp start;
  std::int64_t value;
};

// An end that is not given is open.
struct Period {
  std::optional<Timestamp> from;
  std::optional<Timestamp> to;
};

struct TopMember {
  std::string member;
  std::int64_t value;
  std::uint64_t rank;
};

struct Top {
  Period period;  // as asked, or widened to the finest buckets that are still kept there
  std::vector<TopMember> members;
};

struct Sorting {
  std::string by;  // a field; empty for the member's name
  bool descending = false;
};

struct BoardQuery {
  std::string board;
  Sorting sorting;
  std::uint64_t offset = 0;
  std::size_t limit = 0;
};

using Fields = std::map<std::string, FieldValue, std::less<>>;

struct RankedMember {
  std::string member;
  std::uint64_t rank;
  Fields fields;
};

// A page ends early after kMaxBoardBytes of fields.
struct BoardPage {
  std::vector<RankedMember> members;
  std::uint64_t total = 0;
};

struct SnapshotRequest {
  std::string name;
  Sorting sorting;
  std::optional<std::uint64_t> limit;
};

}  // namespace orderbase::counters
