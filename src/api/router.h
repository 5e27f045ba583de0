#pragma once

#include <optional>

#include "api/services.h"
#include "base/result.h"
#include "http/exchange.h"
#include "http/message.h"

namespace orderbase::api {

// Finds the route and the caller of a request's head, and notes them in `visit`. Returns the
// refusal, if there is no such route or the caller may not use it.
std::optional<http::Response> screen(const Desk& desk, const http::Request& head,
                                     http::Visit& visit);

// Hands a request that has passed the screen to its handler, or returns the error to answer with.
Result<> route(Services& services, const http::Exchange& exchange, http::Request& request);
// The same, where the routes of the store are another server's.
Result<> route(LoneDesk& desk, const http::Exchange& exchange, http::Request& request);

}  // namespace orderbase::api
