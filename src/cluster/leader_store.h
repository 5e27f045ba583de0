#pragma once

#include <chrono>
#include <cstddef>
#include <span>
#include <stop_token>
#include <string_view>
#include <thread>

#include "base/result.h"
#include "cluster/leader_connection.h"
#include "cluster/local_node.h"
#include "store/store.h"

namespace orderbase::cluster {

// For a server's own work, such as its Kafka connectors and its back office. It acts on the local
// store while this server leads. Otherwise it reads after a barrier, and sends writes to the
// leader. All methods may block, and are safe from any thread.
//
// A write does not wait for a leader and is not repeated, since its caller may hold a lease that
// would run out meanwhile.
class LeaderStore final : public OrderWriter, public OrderSource, public Meta {
 public:
  // Shortly after `stopping`, it no longer waits for another server. Until then, work that stops
  // can still save its state.
  LeaderStore(LocalNode& node, Store& local, std::stop_token stopping);

  // Returns once the local store shows every write that was acknowledged before the call.
  Result<> catch_up() { return node_.await_current(giving_up_.get_token()); }

  Result<ChangePage> scan(std::string_view cursor, std::size_t limit) override;
  // Only a page that may have caught up waits for a barrier.
  Result<ChangePage> await_changes(std::string_view cursor, std::size_t limit,
                                   std::chrono::seconds wait, const std::stop_token& stop) override;

  // It takes the batches that client::Client::write() takes.
  void write(Batch batch, Done done) override;
  // The page has the leader's time, so that all servers judge a lease by one clock.
  Result<MetaPage> read_meta(const MetaQuery& query) override;
  Result<> change_meta(std::span<const MetaChange> changes) override;

 private:
  BatchResult send_batch(const Term& term, const Batch& batch);

  LocalNode& node_;
  Store& local_;
  LeaderConnection leader_;
  std::stop_source giving_up_;
  std::jthread timer_;
};

}  // namespace orderbase::cluster
