#include "api/request/replies.h"

#include "api/access/guess_limit.h"
#include "base/text.h"
#include "orders/order_json.h"

namespace orderbase::api {
namespace {

bool is_worth_retrying(ErrorCode code) {
  return code == ErrorCode::kOverloaded || code == ErrorCode::kUnavailable ||
         code == ErrorCode::kDiskFull;
}

void write_error_details(json::Writer& out, const ErrorDetails& details) {
  if (details.status) out.key("status").string(*details.status);
  if (details.version) out.key("version").number(*details.version);
  if (details.party) out.key("party").string(*details.party);
  if (details.symbol) out.key("symbol").string(*details.symbol);
  if (details.available) out.key("available").string(*details.available);
  if (details.index) out.key("index").number(*details.index);
}

}  // namespace

http::Response order_reply(const Order& order, int status) {
  return json_reply([&](json::Writer& out) { write_order(out, order); }, status);
}

http::Response error_reply(const Error& error) {
  http::Response response = json_reply(
      [&](json::Writer& out) {
        write_error(out.begin_object().key("error"), error);
        out.end_object();
      },
      http_status_of(error.code));
  mark_as_error(response, error.code);
  return response;
}

void mark_as_error(http::Response& response, ErrorCode code) {
  response.error = code;
  if (is_worth_retrying(code)) response.headers.push_back({"Retry-After", "1"});
  if (code == ErrorCode::kRateLimited)
    response.headers.push_back({"Retry-After", std::to_string(kGuessInterval.count())});
  if (code == ErrorCode::kUnauthorized)
    response.headers.push_back({"WWW-Authenticate", std::string(kChallenge)});
}

http::Response download_head(std::string_view file_name, std::string_view content_type) {
  return {.content_type = content_type,
          .headers = {{"Content-Disposition", "attachment; filename=" + std::string(file_name)}}};
}

void post_reply(const http::Exchange& exchange, http::Response response) {
  exchange.post([response = std::move(response)](const http::Exchange& open) mutable {
    open.respond(std::move(response));
  });
}

void post_piece(const http::Exchange& exchange, std::string piece) {
  exchange.post([piece = std::move(piece)](const http::Exchange& open) mutable {
    open.send(std::move(piece));
  });
}

void write_any_text(json::Writer& out, std::string_view text) {
  out.string(as_utf8(text));
}

void write_text_or_null(json::Writer& out, const std::optional<std::string>& text) {
  if (text) {
    write_any_text(out, *text);
  } else {
    out.null();
  }
}

std::string seconds_text(Timestamp milliseconds) {
  return milliseconds == 0 ? "0" : Decimal(milliseconds, 3).to_string();
}

void write_error(json::Writer& out, const Error& error) {
  out.begin_object().key("code").string(name_of(error.code));
  write_any_text(out.key("message"), error.message);
  if (error.param.empty()) {
    out.key("param").null();
  } else {
    write_any_text(out.key("param"), error.param);
  }
  if (error.order_id) out.key("id").id(*error.order_id);
  if (error.details) write_error_details(out, *error.details);
  out.end_object();
}

void write_next_cursor(json::Writer& out, const std::optional<std::string>& cursor) {
  if (cursor) {
    out.key("next_cursor").string(*cursor);
  } else {
    out.key("next_cursor").null();
  }
}

}  // namespace orderbase::api
