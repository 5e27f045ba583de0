#pragma once

#include <optional>
#include <vector>

#include "api/context/server_context.h"
#include "base/result.h"
#include "http/exchange.h"
#include "http/message.h"

namespace orderbase::api {

// Every route. A request takes the first one that matches.
const std::vector<Route>& route_table();

// Runs before the body is read. Finds the request's route and caller, and records them in `info`.
// Returns an error reply if there is no such route or the caller may not use it.
std::optional<http::Response> check_head(const ServerContext& context, const http::Request& head,
                                         http::RequestInfo& info);

// Calls the handler of a request that has passed check_head(), or returns the error to send. A
// follower may first wait for its copy, or forward the request to the leader instead.
Result<> route(StoreContext& context, const http::Exchange& exchange, http::Request& request);
// The same for a standalone back office, which forwards the routes that need the store.
Result<> route(ForwardingContext& context, const http::Exchange& exchange, http::Request& request);

}  // namespace orderbase::api
