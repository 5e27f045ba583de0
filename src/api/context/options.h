#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/access/token.h"
#include "base/time.h"
#include "kafka/connector.h"
#include "net/tls.h"
#include "orders/lifecycle.h"

namespace orderbase {
class ExpirySweeper;
}

namespace orderbase::cluster {
class Node;
}

namespace orderbase::api {

inline constexpr std::size_t kMaxBodyBytes = std::size_t{64} << 20;

// The options that SIGHUP reloads.
struct SecurityOptions {
  std::vector<Token> tokens;    // with none, the server listens on loopback only
  net::TlsContext::Shared tls;  // null for plain HTTP
};

struct Options {
  std::string listen = "127.0.0.1:7400";  // port 0 picks a free one
  SecurityOptions security;
  TimeZone timezone;                                 // for dates in a query without `tz`
  std::optional<Lifecycle> lifecycle = Lifecycle();  // empty in a standalone back office
  std::size_t max_body_bytes = kMaxBodyBytes;
  // The bodies of all requests in flight share this budget, though a single body always fits.
  // Unsent replies have a separate budget of the same size.
  std::size_t body_budget_bytes = 2 * kMaxBodyBytes;
  std::size_t max_connections = 10'000;
  std::chrono::milliseconds slow_request = std::chrono::seconds(1);  // slower requests are logged

  // These are only shown, by the console and the metrics.
  std::size_t memory_bytes = 0;
  std::filesystem::path data_folder;  // empty on a sharded store
  std::vector<std::shared_ptr<const kafka::Connector>> connectors;
  const ExpirySweeper* sweeper = nullptr;  // must outlive the server
  std::string version;
  std::string store_kind = "embedded";

  std::string counters_kind = "embedded";  // a follower uses "redis" without its leader
  cluster::Node* cluster = nullptr;        // null without a log; must outlive the server
};

}  // namespace orderbase::api
