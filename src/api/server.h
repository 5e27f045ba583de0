#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/token.h"
#include "base/result.h"
#include "base/time.h"
#include "http/tls.h"
#include "kafka/bridge.h"
#include "orders/lifecycle.h"
#include "store/store.h"

namespace orderbase::backoffice {
class BackOffice;
}

namespace orderbase::client {
class Client;
}

namespace orderbase::counters {
class Counters;
}

namespace orderbase::api {

inline constexpr std::size_t kMaxBodyBytes = std::size_t{64} << 20;

// What stands between a server and its callers.
struct Guard {
  std::vector<Token> tokens;     // with none, it listens on loopback only
  http::TlsContext::Shared tls;  // null for plain HTTP
};

struct Options {
  std::string listen = "127.0.0.1:7400";  // port 0 picks a free one
  Guard guard;
  TimeZone timezone;                                 // of dates in a query without `tz`
  std::optional<Lifecycle> lifecycle = Lifecycle();  // the store's, which a lone back office lacks
  std::size_t max_body_bytes = kMaxBodyBytes;
  // Shared by the bodies of all requests in flight; one of any size fits when it is alone.
  // Unsent replies have a budget of the same size.
  std::size_t body_budget_bytes = 2 * kMaxBodyBytes;
  std::size_t max_connections = 10'000;
  std::chrono::milliseconds slow_request = std::chrono::seconds(1);  // is logged

  // For the console and the metrics to show.
  std::size_t memory_bytes = 0;
  std::filesystem::path data_folder;  // empty if it has none
  std::vector<std::shared_ptr<const kafka::Bridge>> bridges;
  std::string version;
  std::string store_kind = "embedded";
  std::string counters_kind = "embedded";
};

// The HTTP interface of a store, on threads of its own.
class Server {
 public:
  // Returns once it accepts connections. What it is given must outlive it. The pointers may be
  // null.
  static Result<std::unique_ptr<Server>> start(Store& store, counters::Counters* counters,
                                               backoffice::BackOffice* office, Options options);
  // A back office and the console alone. Other requests are passed on to `upstream`.
  static Result<std::unique_ptr<Server>> start(const client::Client& upstream,
                                               backoffice::BackOffice& office, Options options);

  // Stops it, if that has not been done.
  virtual ~Server() = default;

  // "http://127.0.0.1:7400", with the port that it really has.
  virtual std::string url() const = 0;

  // For the requests and connections that are still to come. It refuses to drop the last token, and
  // to turn TLS on or off.
  virtual Result<> renew(const Guard& guard) = 0;
  // For the metrics, since a token that should be gone is still there after a failure.
  virtual void note_reload(bool has_failed) = 0;

  // Stops accepting, ends long polls and maintenance, and gives requests in flight a few seconds
  // to finish. Once it returns the server no longer calls what it was given.
  virtual void stop() = 0;
};

}  // namespace orderbase::api
