#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "api/access/token.h"
#include "api/request/query.h"
#include "base/result.h"

// This folder has the parts of a request that all handlers share: its route, its query, cursors and
// the common shapes of replies. It keeps no state, so any thread may call it and a crash loses
// nothing.
namespace orderbase::api {

struct Call;
struct StoreCall;

// A handler runs on an I/O thread. It either replies, now or later, or returns the error to send.
using Handler = Result<> (*)(const Call&);
// A handler that needs the store. A standalone back office forwards these routes to its server.
using StoreHandler = Result<> (*)(const StoreCall&);

// What a replica does with a request while it does not hold the leader's lease. The barrier is the
// wait until its copy has every write that was acknowledged before the request.
enum class OnFollower : std::uint8_t {
  kLocal,               // answers at once
  kValidCopy,           // the same, unless its copy has diverged or been trimmed past
  kBarrierIfPossible,   // answers after the barrier, or after it has failed
  kBarrierUnlessStale,  // kBarrier, or kValidCopy with stale=true, which the route then takes
  kBarrier,
  kLeader,  // forwards it
};

inline std::string_view on_follower_name(OnFollower way) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"local", "valid_copy", "barrier_if_possible", "barrier_unless_stale", "barrier", "leader"});
  return kNames.at(static_cast<std::size_t>(way));
}

// A successful reply of a route.
struct ReplySpec {
  int status;
  std::string_view schema;  // empty for a reply without a body
  std::string_view description;
};

// What /openapi.json says about a route. The schemas are named as in openapi_base.json.
struct OperationSpec {
  std::string_view id;  // generated clients use it as a function name, so it never changes
  std::string_view tag;
  std::string_view summary;
  std::string_view description;
  std::string_view body;  // the schema of the request's body, if it has one
  bool is_body_optional = false;
  std::vector<ReplySpec> replies;
  // Error statuses besides 400, 403 and 503, those of a token (401, 429) and that of a body (413).
  std::vector<int> errors;
};

struct Route {
  // The default on a follower is safe for any route: a GET waits, and the leader gets the rest.
  Route(std::string_view given_method, std::string_view given_pattern, Role given_role,
        std::variant<StoreHandler, Handler> given_handler,
        std::vector<ParameterSpec> given_parameters = {}, OperationSpec given_operation = {})
      : Route(given_method, given_pattern, given_role,
              given_method == "GET" ? OnFollower::kBarrierUnlessStale : OnFollower::kLeader,
              given_handler, std::move(given_parameters), std::move(given_operation)) {}

  Route(std::string_view given_method, std::string_view given_pattern, Role given_role,
        OnFollower given_on_follower, std::variant<StoreHandler, Handler> given_handler,
        std::vector<ParameterSpec> given_parameters = {}, OperationSpec given_operation = {})
      : method(given_method),
        pattern(given_pattern),
        role(given_role),
        on_follower(given_on_follower),
        handler(given_handler),
        parameters(std::move(given_parameters)),
        operation(std::move(given_operation)) {
    for (std::size_t start = 1; start < pattern.size();) {
      const std::size_t end = std::min(pattern.find('/', start), pattern.size());
      path.push_back(pattern.substr(start, end - start));
      start = end + 1;
    }
    if (on_follower == OnFollower::kBarrierUnlessStale) parameters.push_back({"stale"});
  }

  bool uses_counters() const {
    return path.size() > 1 && (path[1] == "counters" || path[1] == "boards");
  }

  std::string_view method;
  // Such as "/v1/orders/{id}". {id} matches a 64-bit number, and other braces match any segment.
  std::string_view pattern;
  std::vector<std::string_view> path;  // the pattern's segments
  Role role;                           // the lowest that may call it
  OnFollower on_follower;
  std::variant<StoreHandler, Handler> handler;
  std::vector<ParameterSpec> parameters;
  OperationSpec operation;  // empty for a route that /openapi.json leaves out
};

}  // namespace orderbase::api
