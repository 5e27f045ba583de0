#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "counters/embedded/state.h"
#include "counters/engine.h"

// Counters in a State.
namespace orderbase::counters::embedded {

// These three are for a caller that holds a lock.
std::optional<CounterHead> find_counter(const State& state, const std::string& name);
// Changes nothing if it refuses.
Result<> add_increments(State& state, const std::vector<Increment>& increments, Timestamp now);
void erase_counter(State& state, const std::string& name);

// These two take the lock, and release it before they read RocksDB.
std::vector<Bucket> read_buckets(const State& state, const std::string& name,
                                 const std::string& member, const Span& span);
void visit_members(const State& state, const std::string& name, std::span<const Span> spans,
                   const Engine::MemberVisitor& visit);

}  // namespace orderbase::counters::embedded
