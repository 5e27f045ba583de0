#include <algorithm>
#include <memory>
#include <thread>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "backends/backend.h"
#include "backends/http_connection.h"
#include "backends/servers.h"
#include "base/text.h"
#include "client/client.h"
#include "client/messages.h"
#include "data/order_files.h"
#include "json/document.h"
#include "json/fields.h"
#include "system/host.h"
#include "system/process.h"

namespace orderbase::bench {
namespace {

constexpr const char* kMemory = "1GiB";

class Orderbase : public Backend {
 public:
  // `store` holds the flags that select the store.
  Orderbase(std::filesystem::path folder, std::vector<std::string> store, int import_batch,
            std::unique_ptr<Process> database = {})
      : folder_(std::move(folder)),
        store_(std::move(store)),
        import_batch_(import_batch),
        database_(std::move(database)) {}

  Result<> start() {
    std::vector<std::string> command{"--memory", kMemory};
    command.insert(command.end(), store_.begin(), store_.end());
    command.insert(command.end(), flags_.begin(), flags_.end());
    if (cache_)
      command.insert(command.end(), {"--redis", fmt::format("redis://127.0.0.1:{}?accept_loss=true",
                                                            cache_port_)});
    if (!has_backoffice_) command.emplace_back("--no-backoffice");
    server_ = TRY(OrderbaseServer::start(folder_, std::move(command)));
    return {};
  }

  Result<std::string> version() override { return program_version(); }

  Result<Loaded> load(const Orders& orders, std::uint64_t count) override {
    TRY(write_order_files(folder_ / kImportFolder, orders, {count}));
    TRY(server_.process->stop());
    const auto started = std::chrono::steady_clock::now();
    std::vector<std::string> options{"--memory", kMemory, "--batch", std::to_string(import_batch_)};
    options.insert(options.end(), store_.begin(), store_.end());
    const std::unique_ptr<Process> importer = TRY(import_from(folder_, std::move(options)));
    while (importer->is_running()) {
      peak_memory_ = importer->peak_memory().value_or(peak_memory_);
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    TRY(check_import(*importer, count));
    TRY(start());
    Loaded loaded{.time = std::chrono::steady_clock::now() - started};
    remove_all(folder_ / kImportFolder);
    loaded.ids = TRY(find_ids(orders, count));
    TRY(wait_until_idle());
    return loaded;
  }

  Result<std::unique_ptr<Process>> start_import(const std::filesystem::path& folder) override {
    return import_from(folder, {"--server", url()});
  }

  Request prepare(const Query& query) const override { return http_request(query); }

  Result<std::unique_ptr<Connection>> connect() override {
    return connect_to_orderbase(server_.port);
  }

  Result<std::uint64_t> disk_bytes() override { return bytes_in("data/rocksdb"); }

  Result<std::uint64_t> copy_bytes() override {
    TRY(restart());  // this checkpoints the back office's write-ahead log
    return bytes_in("data/backoffice");
  }

  Result<> use_backoffice(bool is_wanted) override {
    if (std::exchange(has_backoffice_, is_wanted) == is_wanted) return {};
    TRY(restart());
    const bool is_first_time = is_wanted && first_catch_up_.count() == 0;
    if (is_first_time) TRY(catch_up());
    // After the first time, the back office has a backlog and stays busy, so this does not wait.
    return is_wanted && !is_first_time ? Result<>() : wait_until_idle();
  }

  Result<> use_cache(bool is_wanted) override {
    if (is_wanted == (cache_ != nullptr)) return {};
    cache_.reset();
    if (is_wanted) {
      cache_port_ = TRY(free_port());
      cache_ = TRY(Process::start({{REDIS_SERVER, "--bind", "127.0.0.1", "--port",
                                    std::to_string(cache_port_), "--save", ""},
                                   folder_}));
      TRY(cache_->wait_until([this] { return connect_to_loopback(cache_port_).has_value(); }));
    }
    return restart();
  }

  Result<> use_flags(const std::vector<std::string>& flags) override {
    flags_ = flags;
    return restart();
  }

  Result<> settle() override {
    if (!database_) return {};
    const std::unique_ptr<client::Client> client = TRY(client::Client::connect(url()));
    TRY(client::body_or_error(TRY(client->forward("POST", "/internal/settle", {}, "", {}))));
    return {};
  }

  std::chrono::duration<double> first_catch_up() const override { return first_catch_up_; }
  std::string url() const override { return server_.url(); }

  // The peak over all server processes so far. It must be called before each one ends.
  Result<std::uint64_t> peak_memory() override {
    peak_memory_ = std::max(peak_memory_, TRY(server_.process->peak_memory()));
    return peak_memory_;
  }

  Result<> kill_and_restart() override {
    TRY(peak_memory());
    server_.process.reset();
    return start();
  }

 private:
  // An idle sharded store still polls its database, which takes a few percent of a core in each.
  Result<> wait_until_idle() {
    constexpr double kPollingShare = 0.15;
    if (!database_) return server_.process->wait_until_idle();
    TRY(server_.process->wait_until_idle(kPollingShare));
    return database_->wait_until_idle(kPollingShare);
  }

  Result<> restart() {
    TRY(peak_memory());
    TRY(server_.process->stop());
    return start();
  }

  // Counts no write-ahead logs.
  std::uint64_t bytes_in(std::string_view folder) const {
    std::uint64_t bytes = 0;
    for (const auto& file : std::filesystem::recursive_directory_iterator(folder_ / folder)) {
      const std::string name = file.path().filename();
      if (file.is_regular_file() && !name.ends_with(".log") && !name.ends_with("-wal"))
        bytes += file.file_size();
    }
    return bytes;
  }

  Result<> catch_up() {
    const auto started = std::chrono::steady_clock::now();
    const std::unique_ptr<client::Client> client = TRY(client::Client::connect(url()));
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
      const json::Document state =
          TRY(json::Document::parse(TRY(client->get({"internal", "backoffice"}))));
      if (const json::Value problem = TRY(json::member(state.root(), "problem"));
          !problem.is_null())
        return failure(std::string(problem.text()));
      if (TRY(json::member(state.root(), "caught_up")).text() == "true") break;
    }
    first_catch_up_ = std::chrono::steady_clock::now() - started;
    return {};
  }

  // Reads the ids from the change feed, which must have each order exactly once.
  Result<std::vector<OrderId>> find_ids(const Orders& orders, std::uint64_t count) const {
    std::unordered_map<std::uint64_t, std::uint64_t> index_of_ref;
    for (std::uint64_t i = 0; i < count; ++i)
      index_of_ref.emplace(hash_of(orders.at(i).ref.value_or("")), i);
    const std::unique_ptr<client::Client> client = TRY(client::Client::connect(url()));
    std::vector<OrderId> ids(count);
    for (std::string cursor; !index_of_ref.empty();) {
      const std::string body =
          TRY(client->get({"v1", "changes"}, {{"limit", "1000"}, {"cursor", cursor}}));
      const json::Document page = TRY(json::Document::parse(body));
      const json::Value changed = TRY(json::member(page.root(), "data"));
      if (changed.empty()) return failure("the change feed lacks imported orders");
      for (const json::Value order : changed) {
        const auto found = index_of_ref.extract(hash_of(TRY(json::member(order, "ref")).text()));
        if (!found) return failure("an order was imported twice");
        ids[found.mapped()] = TRY(json::count_member(order, "id"));
      }
      cursor = TRY(json::text_member(page.root(), "next_cursor"));
    }
    return ids;
  }

  std::filesystem::path folder_;
  std::vector<std::string> store_;
  std::vector<std::string> flags_;
  int import_batch_;
  std::unique_ptr<Process> database_;
  std::unique_ptr<Process> cache_;
  std::uint16_t cache_port_ = 0;
  OrderbaseServer server_;
  std::uint64_t peak_memory_ = 0;
  bool has_backoffice_ = false;
  std::chrono::duration<double> first_catch_up_{};
};

}  // namespace

Result<std::unique_ptr<Backend>> start_orderbase(const std::filesystem::path& folder) {
  auto orderbase = std::make_unique<Orderbase>(folder, std::vector<std::string>{"--data", "data"},
                                               kDefaultImportBatch);
  TRY(orderbase->start());
  return orderbase;
}

Result<std::unique_ptr<Backend>> start_sharded(const std::filesystem::path& folder, Commits commits,
                                               int import_batch) {
  MariadbServer database = TRY(MariadbServer::start(folder, commits));
  const std::string url =
      fmt::format("{}?accept_loss={}", database.url(), commits != Commits::kSynced);
  auto orderbase = std::make_unique<Orderbase>(folder, std::vector<std::string>{"--store", url},
                                               import_batch, std::move(database.process));
  TRY(orderbase->start());
  return orderbase;
}

Result<std::unique_ptr<Backend>> start_on_mongodb(const std::filesystem::path& folder) {
  MongodbCluster cluster = TRY(MongodbCluster::start(folder));
  auto orderbase =
      std::make_unique<Orderbase>(folder, std::vector<std::string>{"--store", cluster.url},
                                  kDefaultImportBatch, std::move(cluster.process));
  TRY(orderbase->start());
  return orderbase;
}

}  // namespace orderbase::bench
