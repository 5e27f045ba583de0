#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "http/exchange.h"
#include "http/message.h"
#include "json/writer.h"
#include "orders/order.h"

// The shapes that the replies of all routes share.
namespace orderbase::api {

// The reason names hosts and files, which is not for everyone.
inline constexpr std::string_view kNotReady =
    "the server is not ready; ask with a token to see why";

inline constexpr std::string_view kChallenge = R"(Bearer realm="orderbase")";  // with every 401

// A reply whose body is what `write` gives to a json::Writer.
template <typename Write>
http::Response json_reply(Write&& write, int status = 200) {
  constexpr std::size_t kUsualBytes = 1024;
  http::Response response{.status = status};
  response.body.reserve(kUsualBytes);
  json::Writer out(response.body);
  std::forward<Write>(write)(out);
  return response;
}

http::Response order_reply(const Order& order, int status = 200);
http::Response error_reply(const Error& error);

// Answers from any thread.
void post_reply(const http::Exchange& exchange, http::Response response);

// An error may carry bytes of a request, or of a file name, that JSON cannot hold.
void write_any_text(json::Writer& out, std::string_view text);

// {"code", "message", "param"}, and "id" for a conflict with a stored order.
void write_error(json::Writer& out, const Error& error);

// The member "data" of a page.
template <typename Element, typename Write>
void write_data(json::Writer& out, const std::vector<Element>& elements, Write write) {
  out.key("data").begin_array();
  for (const Element& element : elements) write(out, element);
  out.end_array();
}

void write_next_cursor(json::Writer& out, const std::optional<std::string>& cursor);

}  // namespace orderbase::api
