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

// The JSON shapes that the replies of all routes share.
namespace orderbase::api {

// Callers without a token get this text, because the real reason may name hosts and files.
inline constexpr std::string_view kNotReady =
    "the server is not ready; ask with a token to see why";

inline constexpr std::string_view kChallenge =
    R"(Bearer realm="orderbase")";  // sent with every 401

inline constexpr std::string_view kCsvType = "text/csv; charset=utf-8";
// The names that a browser gives to the downloads.
inline constexpr std::string_view kAccountsFile = "accounts.csv";
inline constexpr std::string_view kEntriesFile = "entries.csv";

// Returns a reply whose body is what `write` writes to a json::Writer.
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
// Records the code of the error in the body, and adds the headers that go with it.
void mark_as_error(http::Response& response, ErrorCode code);
// The start of a reply that a browser saves as a file. `content_type` is a literal.
http::Response download_head(std::string_view file_name, std::string_view content_type);

// Sends the reply on the connection's I/O thread. Safe from any thread.
void post_reply(const http::Exchange& exchange, http::Response response);
// The same for the next piece of a stream.
void post_piece(const http::Exchange& exchange, std::string piece);

// Writes text that may not be UTF-8, such as an error that quotes a request or a file name.
void write_any_text(json::Writer& out, std::string_view text);
void write_text_or_null(json::Writer& out, const std::optional<std::string>& text);

// Returns a JSON number, such as 1.250.
std::string seconds_text(Timestamp milliseconds);

// Writes {"code", "message", "param"} and whichever details the error has.
void write_error(json::Writer& out, const Error& error);

// Writes the member "data" of a page.
template <typename Element, typename Write>
void write_data(json::Writer& out, const std::vector<Element>& elements, Write write) {
  out.key("data").begin_array();
  for (const Element& element : elements) write(out, element);
  out.end_array();
}

void write_next_cursor(json::Writer& out, const std::optional<std::string>& cursor);

}  // namespace orderbase::api
