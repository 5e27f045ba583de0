#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backoffice/queries.h"
#include "base/result.h"
#include "base/time.h"
#include "net/target.h"
#include "store/queries.h"

namespace orderbase::api {

// A query parameter that a route accepts.
struct ParameterSpec {
  std::string_view name;
  bool repeatable = false;
};

// The parameters that Query::order_filter() reads, followed by `others`.
std::vector<ParameterSpec> filter_parameters(std::initializer_list<ParameterSpec> others);

// Typed access to a request's query. Every error is kInvalidParameter and names the parameter.
class Query {
 public:
  // Refuses a parameter that is not accepted, or is given twice and not repeatable.
  static Result<Query> check(std::vector<net::Parameter> parameters,
                             const std::vector<ParameterSpec>& accepted);

  std::optional<std::string_view> text(std::string_view param) const;
  std::vector<std::string_view> texts(std::string_view param) const;
  Result<std::optional<std::string>> name(std::string_view param) const;
  // Returns the values sorted and without duplicates.
  Result<std::vector<std::string>> names(std::string_view param) const;
  Result<std::optional<std::uint64_t>> number(std::string_view param, std::uint64_t least,
                                              std::uint64_t most) const;
  Result<bool> flag(std::string_view param) const;
  // Reads a time, or a date as midnight in `zone`.
  Result<std::optional<Timestamp>> time(std::string_view param, const TimeZone& zone) const;

  // These parameters have the same name and meaning on every route.
  Result<TimeZone> zone(const TimeZone& fallback) const;         // tz
  Result<TimeRange> time_range(const TimeZone& fallback) const;  // from, to and tz
  Result<Direction> direction() const;                           // order
  Result<OrderFilter> order_filter(const TimeZone& fallback) const;
  Result<std::size_t> limit() const;
  std::string_view cursor() const { return text("cursor").value_or(""); }  // empty for none

 private:
  explicit Query(std::vector<net::Parameter> parameters) : parameters_(std::move(parameters)) {}

  std::vector<net::Parameter> parameters_;
};

// The parameters that read_search_filter() reads, followed by `others`.
std::vector<ParameterSpec> search_parameters(std::initializer_list<ParameterSpec> others = {});

// Dates are read in `zone` unless the query has `tz`.
Result<backoffice::Filter> read_search_filter(const Query& query, const TimeZone& zone);

}  // namespace orderbase::api
