#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "base/result.h"
#include "base/time.h"
#include "client/client.h"
#include "replication/replica.h"

// This folder makes an embedded store one of several servers on a shared log: it joins, runs the
// protocol's threads, and talks to the other servers. It keeps no data of its own.
namespace orderbase::cluster {

// What the rest of a server needs to know of the others. Safe from any thread.
class Node {
 public:
  // The server that takes writes.
  struct Leader {
    std::uint64_t id = 0;
    std::string url;
    bool is_self = false;
  };

  struct LogSize {
    std::uint64_t entries = 0;
    std::uint64_t bytes = 0;
    std::optional<Timestamp> oldest_at;  // of the first entry that is kept
  };

  virtual ~Node() = default;

  // Whether this server may now take writes, and answer reads without asking. It is cheap enough to
  // call for each request.
  virtual bool leads() const = 0;
  // Calls `done` once, on any thread and perhaps before returning, when this copy shows every write
  // that was acknowledged before the call. Calls that wait together share one request to the
  // leader. After a few seconds without a leader, it gets kUnavailable with the cause. `done` must
  // not block.
  virtual void when_current(std::function<void(Result<>)> done) = 0;
  // Blocks until a leader is known that has a URL, or is this server with its lease. It fails like
  // when_current().
  virtual Result<Leader> await_leader(const std::stop_token& stop) = 0;
  // The leader as far as this server knows now, so that a request to a replaced one can be given
  // up.
  virtual std::optional<Leader> leader() const = 0;

  // The JSON that answers GET /internal/barrier. It fails without the lease.
  virtual Result<std::string> barrier_reply() const = 0;
  // The other servers send its token, which must be accepted as an admin's. It must not be shown.
  virtual client::Credentials peer_credentials() const = 0;

  virtual replication::ReplicaStatus status() const = 0;
  // Fails with the cause while this server could not answer an ordinary read. It does not block.
  virtual Result<> check_ready() const = 0;
  // May block.
  virtual Result<LogSize> log_size() = 0;
};

}  // namespace orderbase::cluster
