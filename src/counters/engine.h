#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "counters/queries.h"
#include "counters/tiers.h"
#include "counters/writes.h"

namespace orderbase::counters {

struct Bucket {
  std::int64_t number;
  std::int64_t value;
};

// Stores counters and boards. Its input is already validated. All methods are safe from any thread,
// and all but write() may block. A read sees every write that was acknowledged before it.
class Engine {
 public:
  using Done = std::function<void(Result<Outcome>)>;
  using MemberVisitor = std::function<void(std::string_view member, Int128 sum)>;

  virtual ~Engine() = default;

  // Calls `done` once, on any thread and perhaps before returning; it must not block. After an
  // error other than kOutcomeUnknown, nothing was written.
  virtual void write(Write write, Timestamp now, Done done) = 0;

  // Returns the first `limit` names after `after`, in byte order.
  virtual Result<std::vector<std::string>> names(Collection collection, std::string_view after,
                                                 std::size_t limit) = 0;

  // Returns nothing for a counter that does not exist.
  virtual Result<std::optional<Extent>> extent(std::string_view name) = 0;
  // Returns the buckets in any order. A missing bucket holds zero.
  virtual Result<std::vector<Bucket>> buckets(std::string_view name, std::string_view member,
                                              const BucketRange& range) = 0;
  // Visits each member at most once, with its sum over the ranges. An unvisited member's sum is
  // zero.
  virtual Result<> visit_members(std::string_view name, std::span<const BucketRange> ranges,
                                 const MemberVisitor& visit) = 0;

  // Each of these reads one consistent state of the board.
  virtual Result<BoardPage> page(const BoardQuery& query) = 0;
  virtual Result<std::optional<RankedMember>> member(std::string_view board,
                                                     std::string_view member,
                                                     const Sorting& sorting) = 0;

  virtual Result<Floors> floors() = 0;
  // Raises the floors, and frees the buckets below them, expired refs and deleted data.
  virtual Result<> clean(const Floors& floors, Timestamp now, const std::stop_token& stop) = 0;
};

}  // namespace orderbase::counters
