#pragma once

#include <string_view>

#include "base/result.h"
#include "connection.h"
#include "query.h"

// Queries and answers in the words of Orderbase's HTTP interface.
namespace orderbase::bench {

Request http_request(const Query& query);
Request http_get(std::string kind, std::string_view target);
Request http_post(std::string kind, std::string_view target, std::string_view body,
                  std::size_t orders = 0);

// Quick enough for every reply: the status, and that a batch created all its orders.
Result<> check_reply(const Request& request, std::string_view status, std::string_view body);

Result<Answer> read_answer(const Request& request, std::string_view body);

}  // namespace orderbase::bench
