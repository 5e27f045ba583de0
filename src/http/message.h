#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "net/target.h"

namespace orderbase::http {

struct Request {
  std::string method;
  std::string target;  // as it was sent; net::Target decodes it
  std::string fields;  // one "name:value\n" line per header, in a single allocation
  std::string body;

  // Returns the first header of that name, ignoring case.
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
  std::optional<ErrorCode> error;  // the error in the body, for metrics and logs
};

// Facts about a request that are kept until its response. The Request itself is gone by then.
struct RequestInfo {
  std::string id;    // the client's X-Request-Id, or a generated one
  std::string peer;  // the client's IP address
  std::chrono::steady_clock::time_point began;
  // When it began to wait on purpose, as a long poll does.
  std::optional<std::chrono::steady_clock::time_point> parked;

  // The handlers fill in the rest.
  net::Target target;
  std::optional<std::size_t> route;
  std::string caller;
  int role = 0;  // the caller's
  bool bypasses_connection_limit = false;
  bool may_be_costly = false;  // such a read is skipped if its client has gone
  // A hash of the token that this connection last used. It is kept between requests.
  std::optional<std::uint64_t> accepted_token;
  // Whether another server uses this connection. It is kept between requests. Before such a
  // connection is closed for being idle, it gets the response for kUnavailable. A request that was
  // on its way reads that, and so learns that it was not done.
  bool is_from_peer = false;
};

}  // namespace orderbase::http
