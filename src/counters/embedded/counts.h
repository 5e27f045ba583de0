#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "counters/embedded/state.h"
#include "counters/engine.h"

// Reads and changes the counters in a State.
namespace orderbase::counters::embedded {

// The caller of these three must hold the state's lock.
std::optional<CounterHead> find_counter(const State& state, const std::string& name);
// Changes nothing if it refuses.
Result<> add_increments(State& state, const std::vector<Increment>& increments, Timestamp now);
void erase_counter(State& state, const std::string& name);

// These two take the lock, and release it before they read RocksDB.
std::vector<Bucket> read_buckets(const State& state, const std::string& name,
                                 const std::string& member, const BucketRange& span);
void visit_members(const State& state, const std::string& name, std::span<const BucketRange> spans,
                   const Engine::MemberVisitor& visit);

}  // namespace orderbase::counters::embedded
