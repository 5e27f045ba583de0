#pragma once

#include "base/result.h"
#include "redis/connection.h"

namespace orderbase::redis {

struct Inspection {
  bool is_replica = false;
  bool logs_writes = false;  // it has an append-only file
};

// Asks a server for its role and its settings. Unless the loss is accepted, the error is
// kUnsupported if they let it evict a counter, or if it does not tell them. Other errors are
// kUnavailable.
Result<Inspection> inspect(Connection& connection, bool accepts_loss);

}  // namespace orderbase::redis
