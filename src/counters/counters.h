#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "counters/engine.h"
#include "counters/queries.h"
#include "counters/tiers.h"
#include "counters/writes.h"

// The counters folder holds the rules of counters and boards that do not depend on an engine:
// limits, retention, and which buckets answer a query. Request threads call it, and it owns one
// thread, which removes expired data. It stores nothing itself; the engine decides what a crash may
// lose.
namespace orderbase::counters {

struct Options {
  Retention retention;
  Clock clock = system_time;
  // If unset, no cleaner thread runs, and the caller must call clean().
  std::optional<std::chrono::milliseconds> cleaning_interval = std::chrono::minutes(5);
};

// Counters and boards, with the same answers on every engine. Neither needs creating: one that was
// never written is empty. All methods are safe from any thread, and all but write() may block.
class Counters {
 public:
  Counters(std::unique_ptr<Engine> engine, Options options);

  // Takes a write that requests.h has parsed, and calls `done` as Engine::write() does.
  void write(Write write, Engine::Done done);
  Result<Outcome> write_and_wait(Write write);

  // Returns the first `limit` names after `after`, in byte order.
  Result<std::vector<std::string>> names(Collection collection, std::string_view after,
                                         std::size_t limit);

  // An empty `member` means all members together.
  Result<std::int64_t> total(std::string_view name, std::string_view member);
  Result<std::vector<Point>> series(const SeriesQuery& query);
  // Leaves out members whose sum is zero.
  Result<Top> top(std::string_view name, const Period& period, std::size_t limit);

  Result<BoardPage> page(const BoardQuery& query);
  Result<RankedMember> member(std::string_view board, std::string_view member,
                              const Sorting& sorting);
  // Returns how many members the new board has.
  Result<std::size_t> snapshot(std::string_view board, const SnapshotRequest& request);

  Result<> clean(const std::stop_token& stop = {});

 private:
  void clean_periodically(std::chrono::milliseconds interval, const std::stop_token& stop);

  std::unique_ptr<Engine> engine_;
  Options options_;
  std::jthread cleaner_;
};

}  // namespace orderbase::counters
