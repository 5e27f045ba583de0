#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "base/result.h"
#include "base/time.h"
#include "orders/lifecycle.h"
#include "store/store.h"

namespace orderbase::counters {
class Counters;
}

namespace orderbase::api {

inline constexpr std::size_t kMaxBodyBytes = std::size_t{64} << 20;

struct Options {
  std::string listen = "127.0.0.1:7400";  // loopback only; port 0 picks a free one
  TimeZone timezone;                      // of dates in a query without `tz`
  Lifecycle lifecycle;                    // the store's
  std::size_t max_body_bytes = kMaxBodyBytes;
  // Shared by the bodies of all requests in flight; one of any size fits when it is alone.
  // Unsent replies have a budget of the same size.
  std::size_t body_budget_bytes = 2 * kMaxBodyBytes;
  unsigned io_threads = 0;  // 0: chosen from the number of cores
};

// The HTTP interface of a store, on threads of its own.
class Server {
 public:
  // Returns once it accepts connections. The store and the counters must outlive the server.
  static Result<std::unique_ptr<Server>> start(Store& store, counters::Counters& counters,
                                               Options options);

  // Stops it, if that has not been done.
  virtual ~Server() = default;

  // "http://127.0.0.1:7400", with the port that it really has.
  virtual std::string url() const = 0;

  // Stops accepting, ends long polls and maintenance, and gives requests in flight a few seconds
  // to finish. Once it returns the server no longer calls either.
  virtual void stop() = 0;
};

}  // namespace orderbase::api
