#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

#include "base/expectations.h"
#include "counters/counters.h"
#include "counters/harness/storage.h"

namespace orderbase::counters {

// Returns "embedded", and the name of each Redis topology.
std::vector<std::string> storage_names();

// Reads an RFC 3339 time, or a date in UTC.
Timestamp when(std::string_view text);

// Formats as "2 ann level=3 title='chief'".
std::string describe(const RankedMember& member);
// Formats each member as "1 ann 30".
Lines describe(const Top& top);

// Counters with a clock that the test sets, and no cleaner thread. Methods that return no Result
// end the test on an error.
class CounterFixture {
 public:
  explicit CounterFixture(std::unique_ptr<TestStorage> storage) : storage_(std::move(storage)) {}

  // Opens the counters if they are closed.
  Counters& counters();
  void close() { counters_.reset(); }
  TestStorage& storage() { return *storage_; }

  // Each returns "applied", "repeated", or the error's code and parameter.
  std::string write(Write write);
  std::string add(std::vector<Increment> increments, std::string ref = "");
  // Takes the JSON of the list's elements.
  std::string change(std::string_view board, std::string_view members, std::string ref = "");

  std::int64_t total(std::string_view name, std::string_view member = "");
  std::vector<std::int64_t> values(const SeriesQuery& query);
  Lines top(std::string_view name, const Period& period = {}, std::size_t limit = 100);
  Lines page(std::string board, Sorting sorting, std::uint64_t offset = 0, std::size_t limit = 100);
  Lines names(Collection collection) { return must(counters().names(collection, "", 1000)); }

  std::atomic<Timestamp> now = when("2026-06-15T12:00:00Z");
  Retention retention;  // takes effect when they are next opened

 private:
  std::unique_ptr<TestStorage> storage_;
  std::unique_ptr<Counters> counters_;
};

class CounterContract : public testing::TestWithParam<std::string>, public CounterFixture {
 protected:
  CounterContract();
};

}  // namespace orderbase::counters

// Declares a suite whose tests run on each kind of storage.
#define COUNTER_SUITE(Suite)                                                  \
  using Suite = CounterContract;                                              \
  INSTANTIATE_TEST_SUITE_P(Engine, Suite, testing::ValuesIn(storage_names()), \
                           [](const auto& storage) { return storage.param; })
