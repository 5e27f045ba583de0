#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "http/message.h"

// Parses HTTP/1.1 requests and formats responses, without any I/O.
namespace orderbase::http {

inline constexpr std::size_t kMaxHeadBytes = std::size_t{32} << 10;

// What a request's head says about its body and its connection.
struct Framing {
  std::optional<std::uint64_t> body_size = 0;  // unset for a chunked body
  bool is_http_1_0 = false;
  bool keep_alive = false;
  bool expects_continue = false;
};

// Reads requests one after another, into buffers that it reuses.
class RequestParser {
 public:
  RequestParser();
  ~RequestParser();

  // Consumes the head or a part of the body, never both, and returns the number of bytes. Zero
  // means that it needs more, and that `bytes` must be passed again. It does not limit the body.
  Result<std::size_t> feed(std::string_view bytes);
  void begin_next();

  bool has_begun() const;
  bool has_head() const;
  bool is_done() const;
  Framing framing() const;  // valid once has_head()
  Request& request() { return request_; }

 private:
  class Beast;

  Request request_;
  std::unique_ptr<Beast> beast_;
  std::size_t head_bytes_ = 0;
};

inline constexpr std::string_view kResponseStart = "HTTP/1.1 ";
inline constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
inline constexpr std::string_view kLastChunk = "0\r\n\r\n";

// Appends a response's status line and headers. Without `body_size` the body is chunked or, for
// HTTP/1.0, ends when the connection closes.
void append_head(std::string& out, const Response& response, std::optional<std::size_t> body_size,
                 const Framing& request, std::string_view request_id);

}  // namespace orderbase::http
