#pragma once

#include "api/context/call.h"
#include "api/context/server_context.h"
#include "base/result.h"
#include "http/exchange.h"
#include "http/message.h"

namespace orderbase::api {

// Calls the handler of a request's route.
using LocalDispatch = Result<> (*)(StoreContext&, const http::Exchange&, http::Request&);

// Serves a request on a replica that does not hold the lease, as its route's `on_follower` says.
// `dispatch` runs on the connection's thread, now or later, if this server is to answer.
Result<> serve_as_follower(const StoreCall& call, LocalDispatch dispatch);

// Refuses a request that a replica of another store has forwarded, as it does if its leader
// advertises a wrong URL. `node` is null without a log.
Result<> check_forwarder(const cluster::Node* node, const http::Request& head,
                         const http::RequestInfo& info);

}  // namespace orderbase::api
