#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "api/handlers/backoffice.h"
#include "api/request/query.h"

namespace orderbase::api {
namespace {

using backoffice::Dimension;
using backoffice::ReportQuery;
using backoffice::ReportRow;

// Each array is in the order of its enum.
constexpr auto kPeriodNames =
    std::to_array<std::string_view>({"1m", "5m", "1h", "day", "week", "month"});
constexpr auto kDimensionNames =
    std::to_array<std::string_view>({"buyer", "seller", "type", "status", "sku"});
constexpr auto kMeasureNames = std::to_array<std::string_view>({"count", "amount", "settled"});

template <typename Choice, std::size_t kCount>
std::optional<Choice> choice_named(const std::array<std::string_view, kCount>& names,
                                   std::string_view name) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Choice>(found - names.begin());
}

Result<> add_report_key(const std::string& key, ReportQuery& report) {
  if (const auto period = choice_named<backoffice::Period>(kPeriodNames, key)) {
    if (report.period) return invalid_parameter("group_by", "takes only one period");
    report.period = period;
  } else if (const auto dimension = choice_named<Dimension>(kDimensionNames, key)) {
    if (std::ranges::count(report.dimensions, *dimension) > 0)
      return invalid_parameter("group_by", "has " + key + " twice");
    report.dimensions.push_back(*dimension);
  } else if (!key.empty() && key != "symbol") {  // every report is grouped by symbol
    return invalid_parameter("group_by",
                             "takes one of 1m, 5m, 1h, day, week and month, and any of buyer, "
                             "seller, type, status and sku, not " +
                                 excerpt(key));
  }
  return {};
}

Result<ReportQuery> read_report(const Query& query, const TimeZone& zone) {
  ReportQuery report{.filter = TRY(read_search_filter(query, zone))};
  report.zone = TRY(query.zone(zone));
  std::vector<std::string> keys;
  boost::split(keys, query.text("group_by").value_or(""), boost::is_any_of(", "));
  for (const std::string& key : keys) TRY(add_report_key(key, report));
  if (const std::optional<std::string_view> sort = query.text("sort")) {
    report.sort = choice_named<backoffice::Measure>(kMeasureNames, *sort);
    if (!report.sort)
      return invalid_parameter("sort", "must be count, amount or settled, not " + excerpt(*sort));
  }
  report.ascending =
      query.text("order") ? TRY(query.direction()) == Direction::kOldestFirst : !report.sort;
  report.limit = TRY(query.number("limit", 1, backoffice::kMaxReportRows));
  return report;
}

void write_report_row(json::Writer& out, const ReportRow& row, const ReportQuery& query) {
  out.begin_object();
  if (query.period) out.key("period").time(row.period);
  for (std::size_t i = 0; i < row.names.size(); ++i) {
    out.escaped_key(kDimensionNames.at(static_cast<std::size_t>(query.dimensions[i])));
    out.string(row.names[i]);
  }
  out.key("symbol").string(row.symbol).key("count").number(row.count);
  out.key("amount").decimal(row.amount).key("settled").decimal(row.settled);
  if (std::ranges::count(query.dimensions, Dimension::kSku) > 0)
    out.key("quantity").decimal(row.quantity);
  out.end_object();
}

http::Response report_reply(const ReportQuery& query,
                            const backoffice::Answer<std::vector<ReportRow>>& answer) {
  return json_reply([&](json::Writer& out) {
    write_data(out.begin_object(), answer.value, [&](json::Writer& list, const ReportRow& row) {
      write_report_row(list, row, query);
    });
    write_freshness(out, answer.freshness);
    out.end_object();
  });
}

}  // namespace

Result<> report_orders(const Call& call) {
  const ReportQuery query = TRY(read_report(call.query, call.context.options.timezone));
  return use_backoffice(
      call.context, call.exchange,
      [&context = call.context, to = call.exchange, query,
       stop = call.stop_on_interrupt()](backoffice::BackOffice& office) -> Result<> {
        TRY(check_searched_statuses(context, query.filter, stop));
        post_reply(to, report_reply(query, TRY(office.report(query, stop))));
        return {};
      });
}

}  // namespace orderbase::api
