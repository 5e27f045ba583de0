#pragma once

#include "base/result.h"
#include "redis/connection.h"

namespace orderbase::redis {

struct Inspection {
  bool is_replica = false;
  bool hides_syncing = false;  // it has an append-only file, but does not say when it syncs that
};

// Asks a server for its role and its settings. Unless the loss is accepted, the error is
// kUnsupported if they can lose an answered write, or if it does not tell them. Other errors are
// kUnavailable.
Result<Inspection> inspect(Connection& connection, bool accepts_loss);

}  // namespace orderbase::redis
