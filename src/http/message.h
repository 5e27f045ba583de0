#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "http/target.h"

namespace orderbase::http {

struct Request {
  std::string method;
  std::string target;  // as it was sent; see Target
  std::string fields;  // a line "name:value\n" for each header, so that all take one allocation
  std::string body;

  // The first header of that name, in any case.
  std::optional<std::string_view> header(std::string_view name) const;
};

struct Header {
  std::string_view name;  // a literal
  std::string value;      // without line breaks
};

struct Response {
  int status = 200;
  std::string body;
  std::string_view content_type = "application/json";  // a literal
  std::vector<Header> headers;
  std::optional<ErrorCode> error;  // that the body tells of
};

// What is known of a request from its head until its answer, which is longer than Request lives.
struct Visit {
  std::string id;    // the client's X-Request-Id, or one made up
  std::string peer;  // the client's IP address
  std::chrono::steady_clock::time_point began;
  // Since when it has waited on purpose, as a long poll does.
  std::optional<std::chrono::steady_clock::time_point> parked;

  // These are for the handlers to fill in and read.
  Target target;
  std::optional<std::size_t> route;
  std::string caller;
  int rank = 0;                // of the caller
  bool is_urgent = false;      // served even past the limit of connections
  bool may_be_costly = false;  // if it only reads, it is not begun for a client that has gone
  // A hash of the token that this connection has been using. It outlasts the request.
  std::optional<std::uint64_t> accepted_token;
};

}  // namespace orderbase::http
