#pragma once

#include "base/result.h"
#include "redis/connection.h"

namespace orderbase::redis {

struct ServerInfo {
  bool is_replica = false;
  bool has_append_only_file = false;
};

// Asks a server for its role and settings. Unless `accepts_loss`, the error is kUnsupported if the
// server may evict a counter, or hides its eviction policy. Other errors are kUnavailable.
Result<ServerInfo> check_server(Connection& connection, bool accepts_loss);

}  // namespace orderbase::redis
