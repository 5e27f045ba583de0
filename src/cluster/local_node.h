#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "base/result.h"
#include "cluster/joining.h"
#include "cluster/leader_watch.h"
#include "cluster/node.h"
#include "cluster/read_barrier.h"
#include "cluster/runner.h"
#include "store/store.h"

namespace orderbase::cluster {

struct NodeOptions {
  embedded::Options store;
  std::size_t recent_bytes = 0;  // see ReplicaOptions
  net::TlsContext::Shared tls;   // for calling the other servers
};

// This server as a member of a log, from joining to leaving. The log must outlive it, and it must
// outlive the store and the counters.
class LocalNode final : public Node {
 public:
  // Calls cluster::join(), and starts to follow the log.
  static Result<std::unique_ptr<LocalNode>> start(replication::SharedLog& log,
                                                  const NodeOptions& options,
                                                  const std::stop_token& stop);
  LocalNode(replication::SharedLog& log, const NodeOptions& options, JoinedCopy joined,
            std::unique_ptr<replication::Copy> copy);
  ~LocalNode() override { stop(); }

  // One thread calls the next five, in this order.

  // Catches up with the log first.
  Result<std::unique_ptr<Store>> open_store(const std::stop_token& stop);
  // A leader's followers cannot read until it listens, so nothing slow should come after this.
  void allow_leading() { runner_.replica().allow_leading(); }
  // Repeats a step that needs a leader, and logs why it waits.
  Result<> keep_trying(const std::function<Result<>()>& step, const std::stop_token& stop);
  // Waits briefly until the log has the URL.
  void advertise(const std::string& url);
  // Fails the readers that wait, and hands over the lead. The store then takes no writes.
  void stop();

  const std::shared_ptr<kv::Database>& database() const { return joined_.database; }
  // If so, this node is of no more use, and start() replaces its copy.
  bool is_trimmed_past() const { return status().standing == replication::Standing::kTrimmedPast; }

  // when_current() for a thread that may block.
  Result<> await_current(const std::stop_token& stop);
  // It does not wait for a leader.
  Result<Term> current_term() const { return watch_.await_term({}, {}); }
  // How far the leader's clock was ahead of this server's when a read last waited for it.
  Timestamp clock_offset() const { return leads() ? 0 : barrier_.clock_offset(); }

  bool leads() const override { return runner_.replica().holds_lease(); }
  void when_current(std::function<void(Result<>)> done) override;
  Result<Leader> await_leader(const std::stop_token& stop) override;
  std::optional<Leader> leader() const override;
  Result<std::string> barrier_reply() const override;
  client::Credentials peer_credentials() const override { return credentials_; }
  replication::ReplicaStatus status() const override { return runner_.replica().status(); }
  Result<> check_ready() const override;
  Result<LogSize> log_size() override;

 private:
  Result<> catch_up_with_log(const std::stop_token& stop);
  Result<replication::EntryHead> first_kept(std::uint64_t position);

  replication::SharedLog& log_;
  embedded::Options store_options_;
  const JoinedCopy joined_;
  const client::Credentials credentials_;
  const std::unique_ptr<replication::Copy> copy_;
  mutable LeaderWatch watch_{&runner_};
  Runner runner_;
  ReadBarrier barrier_;

  std::mutex first_mutex_;
  replication::EntryHead first_;  // as first_kept() last read it
};

}  // namespace orderbase::cluster
