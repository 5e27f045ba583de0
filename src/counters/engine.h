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

// Where counters and boards are kept. Its input has been checked. All methods are safe from any
// thread, and all but write() may block. A read sees every write that was acknowledged before it.
class Engine {
 public:
  using Done = std::function<void(Result<Outcome>)>;
  using MemberVisitor = std::function<void(std::string_view member, Wide sum)>;

  virtual ~Engine() = default;

  // Calls `done` once, on any thread and perhaps before returning; it must not block. After an
  // error other than kOutcomeUnknown, nothing was written.
  virtual void write(Write write, Timestamp now, Done done) = 0;

  // The first ones after `after`, in byte order.
  virtual Result<std::vector<std::string>> names(Collection collection, std::string_view after,
                                                 std::size_t limit) = 0;

  // Nothing for a counter that does not exist.
  virtual Result<std::optional<Extent>> extent(std::string_view name) = 0;
  // In any order. Those that are left out hold zero.
  virtual Result<std::vector<Bucket>> buckets(std::string_view name, std::string_view member,
                                              const Span& span) = 0;
  // Visits each member at most once, with its sum over the spans. The others' sums are zero.
  virtual Result<> visit_members(std::string_view name, std::span<const Span> spans,
                                 const MemberVisitor& visit) = 0;

  // Each is from one moment.
  virtual Result<BoardPage> page(const BoardQuery& query) = 0;
  virtual Result<std::optional<RankedMember>> member(std::string_view board,
                                                     std::string_view member,
                                                     const Sorting& sorting) = 0;

  virtual Result<Floors> floors() = 0;
  // Raises the floors to these, and frees what is below them, old refs and what was deleted.
  virtual Result<> clean(const Floors& floors, Timestamp now, const std::stop_token& stop) = 0;
};

}  // namespace orderbase::counters
