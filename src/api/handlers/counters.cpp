#include "api/handlers/counters.h"

#include <string>

#include "api/request/cursor.h"
#include "counters/requests.h"

namespace orderbase::api {
namespace {

using counters::Collection;
using counters::Counters;

Result<> list_names(const StoreCall& call, Collection collection) {
  const std::size_t limit = TRY(call.query.limit());
  const std::string after =
      call.query.cursor().empty() ? "" : TRY(read_cursor(collection, call.query.cursor()));
  return use_counters(call, [=](Counters& counters) -> Result<http::Response> {
    std::vector<std::string> names = TRY(counters.names(collection, after, limit + 1));
    const bool has_more = names.size() > limit;
    if (has_more) names.pop_back();
    return json_reply([&](json::Writer& out) {
      write_data(out.begin_object(), names, std::mem_fn(&json::Writer::string));
      write_next_cursor(
          out, has_more ? std::optional(make_cursor(collection, names.back())) : std::nullopt);
      out.end_object();
    });
  });
}

Result<std::string> counter_in(const StoreCall& call) {
  TRY(check_name(call.argument, "name"));
  return std::string(call.argument);
}

void write_point(json::Writer& out, const counters::Point& point) {
  out.begin_object().key("start").time(point.start);
  out.key("value").signed_number(point.value).end_object();
}

void write_top_member(json::Writer& out, const counters::TopMember& member) {
  out.begin_object().key("member").string(member.member).key("value").signed_number(member.value);
  out.key("rank").number(member.rank).end_object();
}

void write_end(json::Writer& out, std::optional<Timestamp> time) {
  time ? out.time(*time) : out.null();
}

}  // namespace

Result<> add_increments(const StoreCall& call) {
  return parse_and_write(call, counters::parse_increments);
}

Result<> list_counters(const StoreCall& call) {
  return list_names(call, Collection::kCounters);
}

Result<> list_boards(const StoreCall& call) {
  return list_names(call, Collection::kBoards);
}

Result<> get_counter(const StoreCall& call) {
  const std::string name = TRY(counter_in(call));
  const std::string member = TRY(call.query.name("member")).value_or("");
  return use_counters(call, [=](Counters& counters) -> Result<http::Response> {
    const std::int64_t total = TRY(counters.total(name, member));
    return json_reply([&](json::Writer& out) {
      out.begin_object().key("total").signed_number(total).end_object();
    });
  });
}

Result<> get_series(const StoreCall& call) {
  counters::SeriesQuery query{TRY(counter_in(call))};
  query.member = TRY(call.query.name("member")).value_or("");
  if (const auto step = call.query.text("step"))
    query.step = TRY(counters::parse_step(*step, "step"));
  query.zone = TRY(call.query.zone(call.context.options.timezone));
  query.from = TRY(call.query.time("from", query.zone));
  query.to = TRY(call.query.time("to", query.zone));
  return use_counters(call, [=](Counters& counters) -> Result<http::Response> {
    const std::vector<counters::Point> points = TRY(counters.series(query));
    return json_reply([&](json::Writer& out) {
      write_data(out.begin_object(), points, write_point);
      out.end_object();
    });
  });
}

Result<> get_top(const StoreCall& call) {
  const std::string name = TRY(counter_in(call));
  const TimeRange range = TRY(call.query.time_range(call.context.options.timezone));
  const std::size_t limit = TRY(call.query.limit());
  return use_counters(call, [=](Counters& counters) -> Result<http::Response> {
    const counters::Top top = TRY(counters.top(name, {range.from, range.to}, limit));
    return json_reply([&](json::Writer& out) {
      write_data(out.begin_object(), top.members, write_top_member);
      write_end(out.key("from"), top.period.from);
      write_end(out.key("to"), top.period.to);
      out.end_object();
    });
  });
}

Result<> delete_counter(const StoreCall& call) {
  return write_deletion(call, counters::EraseCounter{TRY(counter_in(call))});
}

}  // namespace orderbase::api
