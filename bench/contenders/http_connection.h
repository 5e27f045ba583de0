#pragma once

#include <cstdint>
#include <memory>

#include "base/result.h"
#include "connection.h"

namespace orderbase::bench {

// HTTP/1.1 on a bare socket, for requests from http_request(). It knows only as much of the
// protocol as Orderbase's replies need, since a general client would cost as much as the server.
Result<std::unique_ptr<Connection>> connect_to_orderbase(std::uint16_t port);

}  // namespace orderbase::bench
