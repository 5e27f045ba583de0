#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "cli/settings.h"
#include "client/client.h"
#include "store/embedded/open.h"
#include "store/store.h"

namespace orderbase::cli {

enum class IfMissing : std::uint8_t { kCreate, kRefuse };

embedded::Options store_options(const Settings& settings, IfMissing if_missing);

enum class Target : std::uint8_t { kServer, kFolder, kDatabases };

// Whichever of `server`, `store` and `data` comes from the strongest place. A tie goes to the first
// of them, since a server is probably holding that very store. Two flags are a mistake.
Result<Target> target_of(const Settings& settings);
// The same, for a server.
Result<Target> own_store_of(const Settings& settings);

// That of the store that Destination would open, without opening a folder.
Result<Lifecycle> store_lifecycle(const Settings& settings);

// What a command works on when it can use a running server or open the store itself.
class Destination {
 public:
  static Result<Destination> open(const Settings& settings, IfMissing if_missing);

  OrderWriter& writer() const;
  OrderSource& source() const;
  RefSearch& ref_search() const;
  Maintenance& maintenance() const;
  Meta& meta() const;
  Placement* placement() const;                                         // null for a folder
  BackupSource* backup_source() const;                                  // null for databases
  client::Client* server() const { return client_.get(); }              // null unless it is one
  std::shared_ptr<kv::Database> database() const { return database_; }  // null unless a folder
  Result<std::size_t> shard_count() const;
  // A server's relay goes on by itself, but that of a store opened here ends with the process.
  Result<> settle(const std::stop_token& stop) const;
  // Also waits for a server's relay.
  Result<> await_relay(const std::stop_token& stop) const;

 private:
  std::shared_ptr<kv::Database> database_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<client::Client> client_;
};

}  // namespace orderbase::cli
