#pragma once

#include <cstdint>
#include <stop_token>
#include <vector>

#include "base/result.h"
#include "client/client.h"
#include "replication/shared_log.h"
#include "store/embedded/options.h"

// How a server that has no usable copy gets one from another.
namespace orderbase::cluster {

// Returns members that listen, are ready, and were seen to announce themselves, with followers
// first. If the log lists only members that have died, finding that out takes a lease.
Result<std::vector<replication::Member>> find_running_peers(replication::SharedLog& log,
                                                            const std::stop_token& stop);

// Calls backup::copy_from_peer(), and gives up if that member falls silent.
Result<> copy_from_member(replication::SharedLog& log, std::uint64_t log_id,
                          const replication::Member& peer, const client::Credentials& credentials,
                          const embedded::Options& store, const std::stop_token& stop);

}  // namespace orderbase::cluster
