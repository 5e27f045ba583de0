#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "data/query.h"

namespace orderbase::bench {

// A query in one backend's protocol, encoded ahead of time so that sending it costs little.
struct Request {
  std::string kind;                // for SQL, the name of a prepared statement
  std::vector<std::string> parts;  // its parameters or, for HTTP, the bytes to send
  std::size_t min_rows = 0;        // a reply with fewer is a failure
};

// Every reply is received and its status checked. Only sampled replies are decoded (kAnswer).
enum class ReplyMode : std::uint8_t { kStatus, kAnswer };

enum class IoState : std::uint8_t { kWantsRead, kWantsWrite, kDone };

// A non-blocking connection with one request in flight. A refusal by the server is an error.
class Connection {
 public:
  virtual ~Connection() = default;

  virtual int socket() const = 0;

  // `request` must live until it is done.
  virtual Result<IoState> send(const Request& request, ReplyMode mode) = 0;
  // Continues once the socket is ready for what the last call wanted.
  virtual Result<IoState> resume() = 0;
  // Valid once a request sent with ReplyMode::kAnswer is done.
  virtual Result<Answer> take_answer() = 0;
};

}  // namespace orderbase::bench
