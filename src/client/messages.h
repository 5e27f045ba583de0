#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.h"
#include "http/client.h"
#include "orders/lifecycle.h"
#include "store/store.h"

// The bodies that a client sends, and the replies that it reads.
namespace orderbase::client {

bool is_restore(const Batch& batch);
Result<std::string> batch_body(const Batch& batch);

// The error is kOutcomeUnknown unless the body has a result for each order that was sent.
BatchResult read_batch_reply(std::string_view body, std::size_t orders);

// Reads a page of orders in the export format.
Result<ChangePage> read_change_page(std::string_view body);

// Reads the reply of /internal/statuses.
Result<Lifecycle> read_statuses_reply(std::string_view body);

// Returns the body of a 2xx reply, or the server's error. Any other reply, such as a proxy's, is
// kOutcomeUnknown.
Result<std::string> body_or_error(http::Reply reply);

}  // namespace orderbase::client
