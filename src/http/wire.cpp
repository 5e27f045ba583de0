#include "http/wire.h"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/error.hpp>
#include <boost/beast/http/status.hpp>
#include <fmt/chrono.h>
#include <fmt/format.h>

#include "http/buffers.h"

namespace orderbase::http {
namespace {

namespace beast = boost::beast;
using beast::error_code;
using beast::string_view;

Error head_too_large() {
  return {ErrorCode::kTooLarge,
          fmt::format("the URL and the headers are larger than {} KiB", kMaxHeadBytes >> 10)};
}

const std::string& date_now() {
  thread_local std::time_t second = 0;
  thread_local std::string text;
  if (const std::time_t now = std::time(nullptr); now != second) {
    second = now;
    text = fmt::format("{:%a, %d %b %Y %T} GMT", fmt::gmtime(now));
  }
  return text;
}

}  // namespace

std::optional<std::string_view> Request::header(std::string_view name) const {
  for (std::string_view rest = fields; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    if (line.size() > name.size() && line[name.size()] == ':' &&
        beast::iequals(line.substr(0, name.size()), name)) {
      return line.substr(name.size() + 1);
    }
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return std::nullopt;
}

class RequestParser::Beast final : public beast::http::basic_parser<true> {
 public:
  explicit Beast(Request& request) : request_(&request) {
    body_limit(boost::none);
    header_limit(kMaxHeadBytes);
  }

  Result<std::size_t> feed(std::string_view bytes) {
    error_code error;
    const std::size_t taken = put(boost::asio::const_buffer(bytes.data(), bytes.size()), error);
    if (!error) return taken;
    if (error != beast::http::error::need_more && error != beast::http::error::header_limit) {
      return Error{ErrorCode::kInvalidParameter, "the message is not HTTP/1.1: " + error.message()};
    }
    // Beast sets no limit on a chunk's header or trailer.
    if (error == beast::http::error::header_limit || bytes.size() - taken >= kMaxHeadBytes) {
      return head_too_large();
    }
    return taken;
  }

  Framing framing() const {
    Framing framing = framing_;
    framing.keep_alive = keep_alive();
    framing.body_size = chunked() ? std::nullopt : std::optional(content_length().value_or(0));
    return framing;
  }

 private:
  void on_request_impl(beast::http::verb /*verb*/, string_view method, string_view target,
                       int version, error_code& /*error*/) override {
    request_->method.assign(method.data(), method.size());
    request_->target.assign(target.data(), target.size());
    framing_.is_http_1_0 = version == 10;
  }

  void on_field_impl(beast::http::field field, string_view name, string_view value,
                     error_code& error) override {
    if (is_header_done()) return;  // a trailer
    if (field == beast::http::field::expect) {
      framing_.expects_continue = !framing_.is_http_1_0 && beast::iequals(value, "100-continue");
    }
    // Beast would parse a body in any other encoding as the next request.
    if (field == beast::http::field::transfer_encoding && !beast::iequals(value, "chunked")) {
      error = beast::http::error::bad_transfer_encoding;
    }
    request_->fields.append(name.data(), name.size()).push_back(':');
    request_->fields.append(value.data(), value.size()).push_back('\n');
  }

  // NOLINTBEGIN(readability-named-parameter)
  std::size_t on_body_impl(string_view piece, error_code&) override {
    request_->body.append(piece.data(), piece.size());
    return piece.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, string_view piece, error_code& error) override {
    return on_body_impl(piece, error);
  }

  void on_response_impl(int, string_view, int, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(std::uint64_t, string_view, error_code&) override {}
  void on_finish_impl(error_code&) override {}
  // NOLINTEND(readability-named-parameter)

  Request* request_;
  Framing framing_;
};

RequestParser::RequestParser() : beast_(std::make_unique<Beast>(request_)) {}
RequestParser::~RequestParser() = default;

Result<std::size_t> RequestParser::feed(std::string_view bytes) {
  if (has_head()) return beast_->feed(bytes);
  // Some clients end a body with a line break that they did not count.
  if (!has_begun() && (bytes.starts_with('\r') || bytes.starts_with('\n'))) return 1;
  const std::size_t taken = TRY(beast_->feed(bytes));
  // Beast applies its limit to each call, not to the whole head.
  head_bytes_ += taken;
  if (head_bytes_ > kMaxHeadBytes) return head_too_large();
  return taken;
}

void RequestParser::begin_next() {
  for (std::string* text : {&request_.method, &request_.target, &request_.fields, &request_.body}) {
    clear_and_shrink(*text);
  }
  head_bytes_ = 0;
  beast_ = std::make_unique<Beast>(request_);
}

bool RequestParser::has_begun() const {
  return beast_->got_some();
}

bool RequestParser::has_head() const {
  return beast_->is_header_done();
}

bool RequestParser::is_done() const {
  return beast_->is_done();
}

Framing RequestParser::framing() const {
  return beast_->framing();
}

void append_head(std::string& out, const Response& response, std::optional<std::size_t> body_size,
                 const Framing& request, std::string_view request_id) {
  const auto status = static_cast<beast::http::status>(response.status);
  const string_view reason = beast::http::obsolete_reason(status);
  out.append(kResponseStart).append(std::to_string(response.status)).push_back(' ');
  out.append(reason.data(), reason.size());
  if (status != beast::http::status::no_content && status != beast::http::status::not_modified) {
    out.append("\r\nContent-Type: ").append(response.content_type);
    if (body_size) out.append("\r\nContent-Length: ").append(std::to_string(*body_size));
    if (!body_size && !request.is_http_1_0) out.append("\r\nTransfer-Encoding: chunked");
  }
  out.append("\r\nDate: ").append(date_now());
  out.append("\r\nX-Request-Id: ").append(request_id);
  if (!request.keep_alive) out.append("\r\nConnection: close");
  if (request.keep_alive && request.is_http_1_0) out.append("\r\nConnection: keep-alive");
  for (const auto& [name, value] : response.headers) {
    out.append("\r\n").append(name).append(": ").append(value);
  }
  out.append("\r\n\r\n");
}

}  // namespace orderbase::http
