#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.h"
#include "http/client.h"
#include "store/store.h"

// The bodies that a client sends, and the replies that it reads.
namespace orderbase::client {

bool is_restore(const Batch& batch);
Result<std::string> batch_body(const Batch& batch);

// kOutcomeUnknown unless the body has a result for each of the orders that were sent.
BatchResult read_batch_reply(std::string_view body, std::size_t orders);

// Of orders as an export has them.
Result<ChangePage> read_change_page(std::string_view body);

// The body of a success, or the server's error. A reply that is not Orderbase's, such as a
// proxy's, is kOutcomeUnknown.
Result<std::string> body_or_error(http::Reply reply);

}  // namespace orderbase::client
