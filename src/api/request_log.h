#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

#include "base/log.h"
#include "http/message.h"

namespace orderbase::api {

// The requests that an operator should hear of: an admin's actions, always; slow, failed and denied
// ones, up to a rate. It shows no header and no body. Safe from any thread.
class RequestLog {
 public:
  explicit RequestLog(std::chrono::milliseconds slow) : slow_(slow) {}

  // Also at the start, because the client may leave before there is an answer.
  static void note_start(const http::Visit& visit);
  // For a route that is an admin's action only for some of the store's records.
  static void note_record(const http::Visit& visit, std::string key);
  void note_answer(const http::Visit& visit, const http::Response& response,
                   std::chrono::nanoseconds took);

 private:
  void warn(std::string_view message, LogFields fields);

  std::chrono::milliseconds slow_;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point second_began_;
  int lines_in_second_ = 0;
  std::int64_t left_out_ = 0;
};

}  // namespace orderbase::api
