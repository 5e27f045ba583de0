#include "api/router.h"

#include <array>
#include <span>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "api/replies.h"
#include "api/routes.h"
#include "base/text.h"
#include "http/target.h"

namespace orderbase::api {
namespace {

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

std::optional<std::size_t> find_route(std::string_view method, const http::Target& target) {
  if (method == "HEAD") method = "GET";
  const std::vector<Route>& table = routes();
  for (std::size_t index = 0; index < table.size(); ++index) {
    if (table[index].method == method && match(table[index], target.segments)) return index;
  }
  return std::nullopt;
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

bool writes_orders(const Route& route) {
  return route.method != "GET" && route.path.size() > 1 && route.path[1] == "orders";
}

bool is_probe(const Route& route) {
  const std::string_view name = route.path.size() == 1 ? route.path.front() : "";
  return name == "healthz" || name == "readyz" || name == "metrics";
}

Result<> admit(const Desk& desk, const http::Request& head, http::Visit& visit) {
  Result<http::Target> target = http::Target::parse(head.target);
  if (target) {
    std::swap(visit.target, *target);
    visit.route = find_route(head.method, visit.target);
  }
  const Caller caller = TRY(desk.gate.identify(head, visit));
  visit.caller = caller.name;
  visit.rank = static_cast<int>(caller.role);
  // Without a token, what is not there looks like what is.
  TRY(check_role(caller, visit.route ? routes()[*visit.route].role : Role::kRead, head));
  if (!target) return target.error();
  visit.is_urgent = visit.route && is_probe(routes()[*visit.route]);
  visit.may_be_costly = !visit.target.parameters.empty();  // as lists and searches have
  // A refusal is cheapest before the body is read.
  const Store* store = desk.own_store();
  if (store != nullptr && visit.route && writes_orders(routes()[*visit.route]))
    return store->check_backlog();
  return {};
}

// `ask_store` takes the requests that need the store.
template <typename AskStore>
Result<> dispatch(Desk& desk, const http::Exchange& exchange, http::Request& request,
                  const AskStore& ask_store) {
  const http::Visit& visit = exchange.visit();
  const Route& route = routes().at(visit.route.value());
  const Arguments arguments = match(route, visit.target.segments).value();
  Query query = TRY(Query::check(visit.target.parameters, route.parameters));
  DeskCall call{desk, exchange, request, arguments[0], arguments[1], std::move(query)};
  if (const auto* handler = std::get_if<Handler>(&route.handler))
    return ask_store(*handler, std::move(call));
  return std::get<DeskHandler>(route.handler)(call);
}

}  // namespace

std::optional<http::Response> screen(const Desk& desk, const http::Request& head,
                                     http::Visit& visit) {
  if (const Result<> admitted = admit(desk, head, visit); !admitted)
    return error_reply(admitted.error());
  if (!visit.route) return refuse_unmatched(head, visit.target);
  return std::nullopt;
}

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
