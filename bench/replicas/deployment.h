#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/backend.h"
#include "backends/servers.h"
#include "base/result.h"
#include "replication/entry.h"
#include "system/host.h"
#include "system/process.h"

// The replicas folder measures servers that share a log. This header starts them and their
// database. Destroying one of these kills its process and removes its folder.
namespace orderbase::bench {

struct LogDatabase {
  // Returns the URL of a log that no server has named yet.
  std::string new_log() { return url + std::to_string(++logs); }

  std::string_view title;
  ScratchFolder folder;
  std::unique_ptr<Process> process;
  std::string url;
  std::string version;
  int logs = 0;
};

struct LogKind {
  std::string_view prefix;  // of the names of its works
  Result<LogDatabase> (*start)(const std::filesystem::path& scratch);
};

std::span<const LogKind> log_kinds();

// Asks the database itself, since what a server reports is a heartbeat old.
Result<replication::EntryHead> last_entry_of(const std::string& log);

enum class Backoffice : std::uint8_t { kOn, kOff };

inline const char* label_of(Backoffice backoffice) {
  return backoffice == Backoffice::kOn ? "on (default)" : "off";
}

// A server with an embedded store and default settings.
class StoreServer {
 public:
  // An empty `log` means none. Returns once the server answers reads.
  static Result<StoreServer> start(const std::filesystem::path& scratch, const std::string& log,
                                   Backoffice backoffice);

  // Sends SIGKILL, and waits until the process is gone.
  void kill() { server_.process.reset(); }
  // Starts it on the same folder and a new port, after it has ended.
  Result<> restart();

  // Waits until it answers a read, which then shows every acknowledged write.
  Result<> await_current() const;
  // Returns the URL of the server that it takes for the leader, or nothing.
  Result<std::string> leader_url() const;

  Process& process() const { return *server_.process; }
  std::uint16_t port() const { return server_.port; }
  std::string url() const { return server_.url(); }

 private:
  StoreServer(ScratchFolder folder, std::vector<std::string> flags)
      : folder_(std::move(folder)), flags_(std::move(flags)) {}

  Result<std::string> get(std::string_view target) const;

  ScratchFolder folder_;
  std::vector<std::string> flags_;
  OrderbaseServer server_;
};

// Sends a workload's requests to one server, which must outlive it.
class ServerBackend final : public Backend {
 public:
  struct Options {
    bool is_stale = false;  // only for reads
    // settle() waits for this server, in place of the one that gets the requests.
    const StoreServer* follower = nullptr;
    std::vector<const Process*> processes;
  };

  ServerBackend(const StoreServer& server, Options options)
      : server_(server), options_(std::move(options)) {}

  Result<std::string> version() override { return program_version(); }
  // Sends batches one at a time, so that ids rise as the model expects.
  Result<Loaded> load(const Orders& orders, std::uint64_t count) override;
  Request prepare(const Query& query) const override;
  Result<std::unique_ptr<Connection>> connect() override;
  Result<std::uint64_t> disk_bytes() override { return failure("the disk is not measured here"); }
  Result<> settle() override;
  std::vector<const Process*> processes() const override { return options_.processes; }

 private:
  const StoreServer& server_;
  Options options_;
};

}  // namespace orderbase::bench
