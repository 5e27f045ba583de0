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
#include "counters/harness/site.h"

namespace orderbase::counters {

// "embedded", and each shape of Redis.
std::vector<std::string> site_names();

// Of RFC 3339, or of a date in UTC.
Timestamp when(std::string_view text);

// As "2 ann level=3 title='chief'".
std::string describe(const RankedMember& member);
// As "1 ann 30".
Lines describe(const Top& top);

// Counters at a site, on a clock that moves only when it is set, and with no cleaner of their own.
// Methods that return no Result end the test if they are refused.
class Counting {
 public:
  explicit Counting(std::unique_ptr<Site> site) : site_(std::move(site)) {}

  // Opens them if they are closed.
  Counters& counters();
  void close() { counters_.reset(); }
  Site& site() { return *site_; }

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
  std::unique_ptr<Site> site_;
  std::unique_ptr<Counters> counters_;
};

class CounterContract : public testing::TestWithParam<std::string>, public Counting {
 protected:
  CounterContract();
};

}  // namespace orderbase::counters

// Declares a suite whose tests run at each site.
#define COUNTER_SUITE(Suite)                                               \
  using Suite = CounterContract;                                           \
  INSTANTIATE_TEST_SUITE_P(Engine, Suite, testing::ValuesIn(site_names()), \
                           [](const auto& site) { return site.param; })
