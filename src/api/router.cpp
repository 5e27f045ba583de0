#include "api/router.h"

#include <array>
#include <span>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "api/handlers/following.h"
#include "api/handlers/handlers.h"
#include "api/request/replies.h"
#include "base/text.h"
#include "net/target.h"

namespace orderbase::api {
namespace {

using Arguments = std::array<std::string_view, 2>;

// If the path matches the route, returns the segments in the place of its braces.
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

std::optional<std::size_t> find_route(const std::vector<Route>& table, std::string_view method,
                                      const net::Target& target) {
  if (method == "HEAD") method = "GET";
  for (std::size_t index = 0; index < table.size(); ++index) {
    if (table[index].method == method && match(table[index], target.segments)) return index;
  }
  return std::nullopt;
}

http::Response refuse_unmatched(const std::vector<Route>& table, const http::Request& request,
                                const net::Target& target) {
  std::string allowed;
  for (const Route& route : table) {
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
  const std::string_view path = route.pattern;
  return path == "/healthz" || path == "/readyz" || path == "/metrics" ||
         path == "/internal/barrier";
}

Result<> admit(const ServerContext& context, const http::Request& head, http::RequestInfo& info) {
  Result<net::Target> target = net::Target::parse(head.target);
  if (target) {
    std::swap(info.target, *target);
    info.route = find_route(context.routes, head.method, info.target);
  }
  const Caller caller = TRY(context.authenticator.identify(head, info));
  info.caller = caller.name;
  info.role = static_cast<int>(caller.role);
  TRY(check_forwarder(context.options.cluster, head, info));
  // An unknown path needs the role read, so a caller without a token cannot tell which paths exist.
  TRY(check_role(caller, info.route ? context.routes[*info.route].role : Role::kRead, head));
  if (!target) return target.error();
  info.bypasses_connection_limit = info.route && is_probe(context.routes[*info.route]);
  info.may_be_costly = !info.target.parameters.empty();  // lists and searches have parameters
  // An overloaded store refuses writes here, which saves reading the body.
  const Store* store = context.own_store();
  if (store != nullptr && info.route && writes_orders(context.routes[*info.route]))
    return store->check_backlog();
  return {};
}

const Route& route_of(const ServerContext& context, const http::Exchange& exchange) {
  return context.routes.at(exchange.info().route.value());
}

Result<Call> call_of(ServerContext& context, const http::Exchange& exchange,
                     http::Request& request) {
  const net::Target& target = exchange.info().target;
  const Route& route = route_of(context, exchange);
  const Arguments arguments = match(route, target.segments).value();
  Query query = TRY(Query::check(target.parameters, route.parameters));
  TRY(query.flag("stale"));  // only a follower uses it, but all servers refuse the same values
  return Call{context, exchange, request, arguments[0], arguments[1], std::move(query)};
}

Result<> dispatch_here(StoreContext& context, const http::Exchange& exchange,
                       http::Request& request) {
  Call call = TRY(call_of(context, exchange, request));
  const auto& handler = route_of(context, exchange).handler;
  if (const auto* without_store = std::get_if<Handler>(&handler)) return (*without_store)(call);
  return std::get<StoreHandler>(handler)({std::move(call), context, request.body});
}

}  // namespace

std::optional<http::Response> check_head(const ServerContext& context, const http::Request& head,
                                         http::RequestInfo& info) {
  if (const Result<> admitted = admit(context, head, info); !admitted)
    return error_reply(admitted.error());
  if (!info.route) return refuse_unmatched(context.routes, head, info.target);
  return std::nullopt;
}

Result<> route(StoreContext& context, const http::Exchange& exchange, http::Request& request) {
  const cluster::Node* node = context.options.cluster;
  if (node == nullptr || node->leads()) return dispatch_here(context, exchange, request);
  Call call = TRY(call_of(context, exchange, request));
  return serve_as_follower({std::move(call), context, request.body}, dispatch_here);
}

Result<> route(ForwardingContext& context, const http::Exchange& exchange, http::Request& request) {
  const Call call = TRY(call_of(context, exchange, request));
  const auto* without_store = std::get_if<Handler>(&route_of(context, exchange).handler);
  return without_store != nullptr ? (*without_store)(call) : forward_request(call, context);
}

}  // namespace orderbase::api
