#pragma once

#include "api/handlers.h"
#include "base/result.h"
#include "http/exchange.h"
#include "http/message.h"

namespace orderbase::api {

// Hands a request to the handler of its route, or returns the error to answer with.
Result<> route(Services& services, const http::Exchange& exchange, http::Request& request);
// The same, where the routes of the store are another server's.
Result<> route(LoneDesk& desk, const http::Exchange& exchange, http::Request& request);

}  // namespace orderbase::api
