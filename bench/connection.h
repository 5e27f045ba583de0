#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "query.h"

namespace orderbase::bench {

// A query in one contender's dialect, made ahead of time so that sending it costs little.
struct Request {
  std::string kind;                // for SQL, the name of a prepared statement
  std::vector<std::string> parts;  // its parameters or, for HTTP, the bytes to send
  std::size_t least_rows = 0;      // a reply with fewer is a failure
};

// Every reply is received whole and its status checked. Decoding it is for samples.
enum class Reading : std::uint8_t { kStatus, kAnswer };

enum class Progress : std::uint8_t { kWaitsToRead, kWaitsToWrite, kDone };

// A non-blocking connection with one request in flight. A refusal by the server is an error.
class Connection {
 public:
  virtual ~Connection() = default;

  virtual int socket() const = 0;

  // `request` must live until it is done.
  virtual Result<Progress> send(const Request& request, Reading reading) = 0;
  // Goes on when the socket is ready for what the last call waited for.
  virtual Result<Progress> resume() = 0;
  // Once a request sent with Reading::kAnswer is done.
  virtual Result<Answer> take_answer() = 0;
};

}  // namespace orderbase::bench
