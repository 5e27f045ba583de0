#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "data/orders.h"
#include "data/query.h"
#include "measure/connection.h"
#include "system/host.h"
#include "system/process.h"

// The backends folder starts and talks to the systems under test: Orderbase, and the peers that it
// is compared with. Only the main thread calls it. All their data is in a scratch folder, and
// temporary.
namespace orderbase::bench {

struct Loaded {
  std::vector<OrderId> ids;
  std::chrono::duration<double> time{};  // from the file on disk to answering queries
};

// A system under test, which the benchmark has started on loopback. Destroying it stops the server.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Result<std::string> version() = 0;

  // Bulk-loads the first `count` of `orders` in the fastest way, and waits for the background work
  // that follows.
  virtual Result<Loaded> load(const Orders& orders, std::uint64_t count) = 0;

  virtual Request prepare(const Query& query) const = 0;
  virtual Result<std::unique_ptr<Connection>> connect() = 0;

  // Data and indexes, without write-ahead logs.
  virtual Result<std::uint64_t> disk_bytes() = 0;

  // Turns the back office on or off. The first time it is on, this waits until it has caught up.
  virtual Result<> use_backoffice(bool /*is_wanted*/) { return {}; }

  virtual Result<> use_cache(bool /*is_wanted*/) { return {}; }
  // Waits until every read sees the writes that were acknowledged.
  virtual Result<> settle() { return {}; }

  // Returns the processes to pause while another backend takes its turn.
  virtual std::vector<const Process*> processes() const { return {}; }

  // Peers need not implement the rest. use_flags() restarts the server with these additional flags.
  virtual Result<> use_flags(const std::vector<std::string>& /*flags*/) {
    return failure("there are no flags here");
  }
  virtual std::string url() const { return {}; }
  virtual std::chrono::duration<double> first_catch_up() const { return {}; }
  virtual Result<std::uint64_t> copy_bytes() { return failure("there is no back office here"); }
  virtual Result<std::uint64_t> peak_memory() { return failure("memory is not measured here"); }
  // Sends SIGKILL, starts the server on the same data and waits until it listens.
  virtual Result<> kill_and_restart() { return failure("restarts are not measured here"); }
  // Imports the kImportFolder of `folder` into the running server.
  virtual Result<std::unique_ptr<Process>> start_import(const std::filesystem::path& /*folder*/) {
    return failure("live imports are not measured here");
  }
};

inline constexpr int kDefaultImportBatch = 1'000;

// MariaDB's innodb_flush_log_at_trx_commit: 1 or 2.
enum class Commits : std::uint8_t { kSynced, kUnsynced };

// Each keeps all its files in `folder`.
Result<std::unique_ptr<Backend>> start_orderbase(const std::filesystem::path& folder);
Result<std::unique_ptr<Backend>> start_postgres(const std::filesystem::path& folder);
Result<std::unique_ptr<Backend>> start_mariadb(const std::filesystem::path& folder,
                                               Commits commits);
// Starts Orderbase on one MariaDB server. `import_batch` is the --batch that it is loaded with.
Result<std::unique_ptr<Backend>> start_sharded(const std::filesystem::path& folder, Commits commits,
                                               int import_batch);
// These start MongoDB as a peer, and Orderbase on MongoDB. Each uses a sharded cluster.
Result<std::unique_ptr<Backend>> start_mongodb(const std::filesystem::path& folder);
Result<std::unique_ptr<Backend>> start_on_mongodb(const std::filesystem::path& folder);

}  // namespace orderbase::bench
