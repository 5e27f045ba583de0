#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "connection.h"
#include "failure.h"
#include "orders.h"
#include "process.h"
#include "query.h"

namespace orderbase::bench {

struct Loaded {
  std::vector<OrderId> ids;
  std::chrono::duration<double> time{};  // from the file on disk to answering queries
};

// A running server of the benchmark's own, on loopback. Destroying it ends the server.
class Contender {
 public:
  virtual ~Contender() = default;

  virtual Result<std::string> version() = 0;

  // Stores the first `count` of `orders` from a file by the quickest way, and finishes the
  // background work that follows.
  virtual Result<Loaded> load(const Orders& orders, std::uint64_t count) = 0;

  virtual Request prepare(const Query& query) const = 0;
  virtual Result<std::unique_ptr<Connection>> connect() = 0;

  // Data and indexes, without write-ahead logs.
  virtual Result<std::uint64_t> disk_bytes() = 0;

  // Turns the back office on or off. The first time it is on, this waits until its copy is whole.
  virtual Result<> use_backoffice(bool /*is_wanted*/) { return {}; }

  virtual Result<> use_cache(bool /*is_wanted*/) { return {}; }
  // Waits until every read sees the writes that were acknowledged.
  virtual Result<> settle() { return {}; }

  // Peers need not offer the rest.
  // Restarts the server with these as well.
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
Result<std::unique_ptr<Contender>> start_orderbase(const std::filesystem::path& folder);
Result<std::unique_ptr<Contender>> start_postgres(const std::filesystem::path& folder);
Result<std::unique_ptr<Contender>> start_mariadb(const std::filesystem::path& folder,
                                                 Commits commits);
// On one MariaDB server. `import_batch` is the --batch that it is loaded with.
Result<std::unique_ptr<Contender>> start_sharded(const std::filesystem::path& folder,
                                                 Commits commits, int import_batch);
// These two each start a sharded cluster.
Result<std::unique_ptr<Contender>> start_mongodb(const std::filesystem::path& folder);
Result<std::unique_ptr<Contender>> start_on_mongodb(const std::filesystem::path& folder);

}  // namespace orderbase::bench
