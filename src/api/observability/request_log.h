#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "api/request/route.h"
#include "base/log.h"
#include "http/message.h"

namespace orderbase::api {

// Logs every admin action, and a limited number of slow, failed and denied requests each second. It
// never logs a header or a body. Safe from any thread.
class RequestLog {
 public:
  RequestLog(const std::vector<Route>& routes, std::chrono::milliseconds slow)
      : routes_(routes), slow_(slow) {}

  // An admin action is also logged when it starts, because the client may leave before the reply.
  void note_start(const http::RequestInfo& info) const;
  // Logs a change to a Meta record that only an admin may change, on a route that others may use.
  void note_record(const http::RequestInfo& info, std::string key) const;
  // Logs a write that asks to pass the rules' floors, on a route that others may use.
  void note_override(const http::RequestInfo& info) const;
  void note_answer(const http::RequestInfo& info, const http::Response& response,
                   std::chrono::nanoseconds took);

 private:
  bool is_admin_action(const http::RequestInfo& info) const;
  LogFields fields_of(const http::RequestInfo& info) const;
  void warn(std::string_view message, LogFields fields);

  const std::vector<Route>& routes_;
  std::chrono::milliseconds slow_;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point second_began_;
  int lines_in_second_ = 0;
  std::int64_t left_out_ = 0;
};

}  // namespace orderbase::api
