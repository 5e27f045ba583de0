#pragma once

#include <memory>
#include <stop_token>

#include "base/result.h"
#include "kv/database.h"
#include "net/tls.h"
#include "replication/shared_log.h"
#include "store/embedded/options.h"

// What a server does with its folder before it serves it, with a log or without one. A crash at any
// step leaves a folder and a log from which the same call goes on.
namespace orderbase::cluster {

// The open database of a copy whose next entry the log has, or will have.
struct JoinedCopy {
  std::shared_ptr<kv::Database> database;
  replication::LogIdentity log;
};

// Creates the log, takes it on, or gets a copy of its store, as the folder and the log require. It
// refuses to mix two stores. It waits, saying why, for a peer to copy from, and with a folder that
// is a copy also for the log's database. `tls` is for calling peers.
Result<JoinedCopy> join(replication::SharedLog& log, const embedded::Options& store,
                        const net::TlsContext::Shared& tls, const std::stop_token& stop);

// Opens the database for a server that has no log. A copy first goes through backup::leave_log().
Result<std::shared_ptr<kv::Database>> open_without_log(const embedded::Options& store,
                                                       bool is_leaving);

// Adds how a copy is replaced to the error with which one failed to open.
Error with_rejoining_advice(Error error);

}  // namespace orderbase::cluster
