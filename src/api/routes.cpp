#include "api/routes.h"

#include <array>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <fmt/format.h>

#include "api/replies.h"
#include "api/search_filter.h"
#include "base/text.h"
#include "http/target.h"

namespace orderbase::api {
namespace {

constexpr bool kRepeatable = true;

struct Route {
  std::string_view method;
  std::vector<std::string_view> path;  // {id} stands for a 64-bit number, other braces for anything
  std::variant<Handler, DeskHandler> handler;
  std::vector<Accepted> parameters;
};

std::vector<Accepted> list_parameters(std::optional<Accepted> extra = {}) {
  std::vector<Accepted> parameters =
      filter_parameters({{"order"}, {"limit"}, {"cursor"}, {"page"}, {"total"}});
  if (extra) parameters.push_back(*extra);
  return parameters;
}

const std::vector<Route>& routes() {
  static const std::vector<Route> table{
      {"GET", {"v1", "orders", "{id}"}, get_order},
      {"GET", {"v1", "orders"}, list_orders, list_parameters()},
      {"POST", {"v1", "orders"}, create_order, {{"on_conflict"}}},
      {"POST", {"v1", "orders", "batch"}, create_orders, {{"on_conflict"}}},
      {"POST", {"v1", "orders", "restore"}, restore_orders},
      {"GET", {"v1", "orders", "counts"}, count_orders, list_parameters(Accepted{"by"})},
      {"PATCH", {"v1", "orders", "{id}"}, patch_order},
      {"POST", {"v1", "orders", "{id}", "refunds"}, refund_order},
      {"GET", {"v1", "accounts", "{party}", "balances"}, list_balances, {{"at"}, {"tz"}}},
      {"GET",
       {"v1", "accounts", "{party}", "entries"},
       list_entries,
       {{"symbol", kRepeatable}, {"from"}, {"to"}, {"tz"}, {"order"}, {"limit"}, {"cursor"}}},
      {"GET", {"v1", "changes"}, list_changes, {{"cursor"}, {"limit"}, {"wait"}}},
      {"GET",
       {"v1", "search"},
       search_orders,
       search_parameters({{"sort"}, {"order"}, {"limit"}, {"cursor"}, {"page"}, {"total"}})},
      {"GET",
       {"v1", "reports"},
       report_orders,
       search_parameters({{"group_by"}, {"sort"}, {"order"}, {"limit"}})},
      {"GET", {"v1", "export"}, export_orders, search_parameters({{"format"}, {"order"}})},
      {"POST", {"v1", "counters"}, add_increments},
      {"GET", {"v1", "counters"}, list_counters, {{"limit"}, {"cursor"}}},
      {"GET", {"v1", "counters", "{name}"}, get_counter, {{"member"}}},
      {"DELETE", {"v1", "counters", "{name}"}, delete_counter},
      {"GET",
       {"v1", "counters", "{name}", "series"},
       get_series,
       {{"member"}, {"step"}, {"from"}, {"to"}, {"tz"}}},
      {"GET", {"v1", "counters", "{name}", "top"}, get_top, {{"from"}, {"to"}, {"tz"}, {"limit"}}},
      {"GET", {"v1", "boards"}, list_boards, {{"limit"}, {"cursor"}}},
      {"GET",
       {"v1", "boards", "{board}"},
       get_board,
       {{"by"}, {"order"}, {"offset"}, {"limit"}, {"get", kRepeatable}}},
      {"DELETE", {"v1", "boards", "{board}"}, delete_board},
      {"POST", {"v1", "boards", "{board}", "members"}, change_members},
      {"GET",
       {"v1", "boards", "{board}", "members", "{member}"},
       get_member,
       {{"by"}, {"order"}, {"get", kRepeatable}}},
      {"DELETE", {"v1", "boards", "{board}", "members", "{member}"}, delete_member, {{"by"}}},
      {"POST", {"v1", "boards", "{board}", "snapshots"}, create_snapshot},
      {"GET", {"v1", "imports"}, list_imports, {{"limit"}, {"cursor"}}},
      {"GET", {"v1", "imports", "{job}"}, get_import},
      {"PATCH", {"v1", "imports", "{job}"}, patch_import},
      {"POST", {"v1", "imports", "{job}", "pause"}, pause_import},
      {"POST", {"v1", "imports", "{job}", "resume"}, resume_import},
      {"POST", {"v1", "imports", "{job}", "cancel"}, cancel_import},
      {"GET", {"healthz"}, report_health},
      {"GET", {"readyz"}, report_readiness},
      {"GET", {}, open_console},
      {"GET", {"console", "{file}"}, get_console_file},
      {"GET", {"console", "{folder}", "{file}"}, get_console_file},
      {"GET", {"internal", "system"}, describe_system},
      {"GET", {"internal", "backoffice"}, describe_office},
      {"GET", {"internal", "changes"}, list_whole_changes, {{"cursor"}, {"limit"}, {"wait"}}},
      {"GET", {"internal", "orders"}, scan_orders, {{"cursor"}, {"limit"}}},
      {"GET", {"internal", "meta"}, read_meta, {{"prefix"}, {"after"}, {"limit"}}},
      {"POST", {"internal", "meta"}, change_meta},
      {"GET", {"internal", "statuses"}, list_statuses},
      {"POST", {"internal", "verify"}, verify_store, {{"incremental"}, {"repair"}, {"rate"}}},
      {"POST", {"internal", "rebuild"}, rebuild_store, {{"party"}}},
      {"POST", {"internal", "settle"}, settle_store},
      {"GET", {"internal", "shards"}, list_shards},
      {"POST", {"internal", "shards", "add"}, add_database},
      {"POST", {"internal", "shards", "move"}, move_shard, {{"shard"}, {"to"}}},
  };
  return table;
}

using Arguments = std::array<std::string_view, 2>;

// If the path is the route's: its arguments, which are empty where the route has none.
std::optional<Arguments> match(const Route& route, std::span<const std::string> path) {
  if (path.size() != route.path.size()) return std::nullopt;
  Arguments arguments;
  for (std::size_t i = 0, found = 0; i < path.size(); ++i) {
    if (route.path[i].starts_with('{') && (route.path[i] != "{id}" || parse_unsigned(path[i]))) {
      arguments.at(found++) = path[i];
    } else if (route.path[i].starts_with('{') || route.path[i] != path[i]) {
      return std::nullopt;
    }
  }
  return arguments;
}

http::Response refuse_unmatched(const http::Request& request, const http::Target& target) {
  std::string allowed;
  for (const Route& route : routes()) {
    if (!match(route, target.segments)) continue;
    allowed.append(allowed.empty() ? "" : ", ")
        .append(route.method == "GET" ? "GET, HEAD" : route.method);
  }
  const std::string path = excerpt(request.target.substr(0, request.target.find('?')));
  if (allowed.empty()) return error_reply({ErrorCode::kNotFound, "there is nothing at " + path});
  http::Response response =
      error_reply({ErrorCode::kMethodNotAllowed,
                   fmt::format("{} takes {}, not {}", path, allowed, excerpt(request.method))});
  response.headers.push_back({"Allow", std::move(allowed)});
  return response;
}

// `ask_store` takes the requests that need the store.
template <typename AskStore>
Result<> dispatch(Desk& desk, const http::Exchange& exchange, http::Request& request,
                  const AskStore& ask_store) {
  http::Target target = TRY(http::Target::parse(request.target));
  const std::string_view method =
      request.method == "HEAD" ? "GET" : std::string_view(request.method);
  for (const Route& candidate : routes()) {
    if (candidate.method != method) continue;
    const auto arguments = match(candidate, target.segments);
    if (!arguments) continue;
    Query query = TRY(Query::check(std::move(target.parameters), candidate.parameters));
    DeskCall call{desk, exchange, request, (*arguments)[0], (*arguments)[1], std::move(query)};
    if (const auto* handler = std::get_if<Handler>(&candidate.handler))
      return ask_store(*handler, std::move(call));
    return std::get<DeskHandler>(candidate.handler)(call);
  }
  exchange.respond(refuse_unmatched(request, target));
  return {};
}

}  // namespace

Result<> route(Services& services, const http::Exchange& exchange, http::Request& request) {
  return dispatch(services, exchange, request, [&](Handler handler, DeskCall&& call) {
    return handler({std::move(call), services, request.body});
  });
}

Result<> route(LoneDesk& desk, const http::Exchange& exchange, http::Request& request) {
  return dispatch(desk, exchange, request,
                  [&](Handler /*handler*/, const DeskCall& call) { return pass_on(call, desk); });
}

}  // namespace orderbase::api
