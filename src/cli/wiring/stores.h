#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "cli/config/settings.h"
#include "client/client.h"
#include "replication/shared_log.h"
#include "store/embedded/open.h"
#include "store/sharded/open.h"
#include "store/store.h"

// This folder builds the running parts from Settings: stores, logs, counters, Kafka and the server.
// It alone knows which engines were compiled in. The main thread calls it, and it keeps no data of
// its own.
namespace orderbase::cli {

enum class IfMissing : std::uint8_t { kCreate, kRefuse };

embedded::Options store_options(const Settings& settings, IfMissing if_missing);

enum class StoreLocation : std::uint8_t { kServer, kFolder, kDatabases };

// Chooses among `server`, `store` and `data` the one whose origin has the highest precedence. A tie
// goes to the first of them, since a running server probably holds that same store. Giving two of
// them as flags is an error.
Result<StoreLocation> store_location(const Settings& settings);
// The same for `serve`, which chooses only between `store` and `data`.
Result<StoreLocation> own_store_location(const Settings& settings);

// Returns the lifecycle of the store that StoreHandle would open, without opening a folder.
Result<Lifecycle> store_lifecycle(const Settings& settings);

// The store that a command works on: either a running server, or a store opened in this process.
class StoreHandle {
 public:
  static Result<StoreHandle> open(const Settings& settings, IfMissing if_missing);

  OrderWriter& writer() const;
  OrderSource& source() const;
  PolicySource& policy_source() const;
  RefSearch& ref_search() const;
  Maintenance& maintenance() const;
  Meta& meta() const;
  Placement* placement() const;                                         // null for a folder
  BackupSource* backup_source() const;                                  // null for databases
  client::Client* server() const { return client_.get(); }              // null unless a server
  std::shared_ptr<kv::Database> database() const { return database_; }  // null unless a folder
  Result<std::size_t> shard_count() const;
  // Waits for the relay of a store opened in this process, since that relay ends with the process.
  Result<> settle(const std::stop_token& stop) const;
  // The same, but it also waits for a server's relay.
  Result<> await_relay(const std::stop_token& stop) const;

 private:
  std::shared_ptr<kv::Database> database_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<client::Client> client_;
};

// Returns "mysql" or "mongodb".
std::string_view sharded_kind_of(const Settings& settings);

// Opens the store that `store` names, with a cache if `redis` is set.
Result<std::unique_ptr<Store>> open_sharded_store(const Settings& settings, sharded::Duty duty);

// Returns the log that `log` names, without contacting its database.
Result<std::unique_ptr<replication::SharedLog>> open_shared_log(const Settings& settings);

}  // namespace orderbase::cli
