#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/result.h"
#include "data/query.h"
#include "measure/connection.h"

// Translates queries and answers to and from Orderbase's HTTP API.
namespace orderbase::bench {

Request http_request(const Query& query);
Request http_get(std::string kind, std::string_view target);
Request http_post(std::string kind, std::string_view target, std::string_view body,
                  std::size_t orders = 0);
Request http_patch(std::string kind, std::string_view target, std::string_view body);
// Adds stale=true to a GET.
Request as_stale(Request read);

// Checks the status, and that a batch created all its orders. It is cheap enough for every reply.
Result<> check_reply(const Request& request, std::string_view status, std::string_view body);

Result<Answer> read_answer(const Request& request, std::string_view body);

// Connects for requests from http_request(). It implements only as much HTTP as Orderbase's replies
// need, because a general client would take as much processor time as the server.
Result<std::unique_ptr<Connection>> connect_to_orderbase(std::uint16_t port);

}  // namespace orderbase::bench
