#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "http/target.h"
#include "store/queries.h"

namespace orderbase::api {

// A parameter that a route takes.
struct Accepted {
  std::string_view name;
  bool repeatable = false;
};

// Those of Query::order_filter(), and then the others.
std::vector<Accepted> filter_parameters(std::initializer_list<Accepted> others);

// A request's query, read by type. Every error is kInvalidParameter and names its parameter.
class Query {
 public:
  // Refuses a parameter that is not accepted, or is given twice and not repeatable.
  static Result<Query> check(std::vector<http::Parameter> parameters,
                             const std::vector<Accepted>& accepted);

  std::optional<std::string_view> text(std::string_view param) const;
  std::vector<std::string_view> texts(std::string_view param) const;
  Result<std::optional<std::string>> name(std::string_view param) const;
  // Sorted and without repeats.
  Result<std::vector<std::string>> names(std::string_view param) const;
  Result<std::optional<std::uint64_t>> number(std::string_view param, std::uint64_t least,
                                              std::uint64_t most) const;
  Result<bool> flag(std::string_view param) const;
  // A time, or a date in `zone`.
  Result<std::optional<Timestamp>> time(std::string_view param, const TimeZone& zone) const;

  // These have one name and meaning on every route.
  Result<TimeZone> zone(const TimeZone& fallback) const;         // tz
  Result<TimeRange> time_range(const TimeZone& fallback) const;  // from, to and tz
  Result<Direction> direction() const;                           // order
  Result<OrderFilter> order_filter(const TimeZone& fallback) const;
  Result<std::size_t> limit() const;
  std::string_view cursor() const { return text("cursor").value_or(""); }  // empty for none

 private:
  explicit Query(std::vector<http::Parameter> parameters) : parameters_(std::move(parameters)) {}

  std::vector<http::Parameter> parameters_;
};

}  // namespace orderbase::api
