#pragma once

#include <string>

#include "http/message.h"

namespace orderbase::http {

// Sets `id` to the request's X-Request-Id if that is safe to repeat in a header and a log, and
// otherwise to a new one.
void choose_request_id(const Request& request, std::string& id);

}  // namespace orderbase::http
