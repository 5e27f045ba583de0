#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "http/message.h"

// HTTP/1.1 as bytes, without any I/O.
namespace orderbase::http {

inline constexpr std::size_t kMaxHeadBytes = std::size_t{32} << 10;

// What a request's head says about the transport.
struct Framing {
  std::optional<std::uint64_t> body_size = 0;  // none: the body comes in chunks
  bool is_http_1_0 = false;
  bool keep_alive = false;
  bool expects_continue = false;
};

// Reads requests one after another, into buffers that it reuses.
class RequestParser {
 public:
  RequestParser();
  ~RequestParser();

  // Takes the head or a piece of the body, never both, and returns how many bytes that was. Zero
  // means that it needs more than `bytes`, which must be offered again. The body has no limit here.
  Result<std::size_t> feed(std::string_view bytes);
  void begin_next();

  bool has_begun() const;
  bool has_head() const;
  bool is_done() const;
  Framing framing() const;  // once it has the head
  Request& request() { return request_; }

 private:
  class Beast;

  Request request_;
  std::unique_ptr<Beast> beast_;
  std::size_t head_bytes_ = 0;
};

// Reads one response.
class ResponseParser {
 public:
  explicit ResponseParser(bool answers_head);
  ~ResponseParser();

  // Returns how many bytes it took. The rest must be offered again, with more.
  Result<std::size_t> feed(std::string_view bytes);
  // The server has closed the connection, which completes a response that has no stated length.
  void feed_end();

  bool is_done() const;
  bool keep_alive() const;
  int status() const;
  std::string take_body() { return std::move(body_); }

 private:
  class Beast;

  std::string body_;
  std::unique_ptr<Beast> beast_;
};

inline constexpr std::string_view kResponseStart = "HTTP/1.1 ";
inline constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
inline constexpr std::string_view kLastChunk = "0\r\n\r\n";

// The head of the response to a request. Without `body_size` the body follows in chunks or, for
// HTTP/1.0, until the connection closes.
void append_head(std::string& out, const Response& response, std::optional<std::size_t> body_size,
                 const Framing& request, std::string_view request_id);

}  // namespace orderbase::http
