#include <algorithm>
#include <memory>
#include <utility>

#include "contender.h"
#include "contenders/http_connection.h"
#include "contenders/http_messages.h"
#include "driver.h"
#include "host.h"
#include "process.h"

namespace orderbase::bench {
namespace {

constexpr std::size_t kLoadingConnections = 4;
constexpr std::size_t kBatchesPreparedAtOnce = 200;

class Orderbase : public Contender {
 public:
  explicit Orderbase(std::filesystem::path folder) : folder_(std::move(folder)) {}

  Result<> start() {
    server_ = TRY(Process::start({{ORDERBASE_PROGRAM, "serve", "--data", "data", "--listen",
                                   "127.0.0.1:0", "--memory", "1GiB"},
                                  folder_}));
    return server_->wait_until([this] {
      const auto port = labelled_value(server_->output(), "Listening on http://127.0.0.1");
      if (port) port_ = std::stoi(*port);
      return port.has_value();
    });
  }

  Result<std::string> version() override { return ORDERBASE_VERSION; }

  Result<std::vector<OrderId>> load(const Orders& orders, std::uint64_t count) override {
    std::vector<OrderId> ids = TRY(send_in_batches(orders, count));
    // A restart moves what the write-ahead log holds into the files that disk_bytes() counts.
    TRY(server_->wait_until_idle());
    TRY(peak_memory());
    TRY(server_->stop());
    TRY(start());
    TRY(server_->wait_until_idle());
    return ids;
  }

  Request prepare(const Query& query) const override { return http_request(query); }

  Result<std::unique_ptr<Connection>> connect() override { return connect_to_orderbase(port_); }

  Result<std::uint64_t> disk_bytes() override {
    std::uint64_t bytes = 0;
    for (const auto& file : std::filesystem::recursive_directory_iterator(folder_ / "data")) {
      if (file.is_regular_file() && file.path().extension() != ".log") bytes += file.file_size();
    }
    return bytes;
  }

  // Over all the processes so far, so it is called before each one ends.
  Result<std::uint64_t> peak_memory() override {
    peak_memory_ = std::max(peak_memory_, TRY(server_->peak_memory()));
    return peak_memory_;
  }

  Result<> kill_and_restart() override {
    TRY(peak_memory());
    server_.reset();
    return start();
  }

 private:
  Result<std::vector<OrderId>> send_in_batches(const Orders& orders, std::uint64_t count) {
    Connections connections;
    while (connections.size() < kLoadingConnections) connections.push_back(TRY(connect()));
    std::vector<OrderId> ids;
    ids.reserve(count);
    for (std::uint64_t next = 0; next < count;) {
      std::deque<Request> requests;
      for (; next < count && requests.size() < kBatchesPreparedAtOnce; next += kBatchSize) {
        requests.push_back(prepare(orders.batch(next, std::min(kBatchSize, count - next))));
      }
      const Round round = TRY(drive(connections, requests, {.sample_stride = 1}));
      for (const auto& [position, answer] : round.samples) {
        for (const Row& row : answer) ids.push_back(std::stoull(row.front()));
      }
    }
    return ids;
  }

  std::filesystem::path folder_;
  std::unique_ptr<Process> server_;
  std::uint16_t port_ = 0;
  std::uint64_t peak_memory_ = 0;
};

}  // namespace

Result<std::unique_ptr<Contender>> start_orderbase(const std::filesystem::path& folder) {
  auto orderbase = std::make_unique<Orderbase>(folder);
  TRY(orderbase->start());
  return orderbase;
}

}  // namespace orderbase::bench
