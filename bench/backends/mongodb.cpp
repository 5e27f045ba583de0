#include <memory>
#include <utility>

#include <sys/eventfd.h>

#include "backends/backend.h"
#include "backends/mongodb_app.h"
#include "backends/servers.h"
#include "backends/sql.h"
#include "base/threads.h"
#include "system/host.h"

namespace orderbase::bench {
namespace {

template <typename T, typename Work>
Result<T> caught(const Work& work) try {
  return work();
} catch (const std::exception& problem) {
  return failure(problem.what());
}

void start_driver() {
  mongoc_log_set_handler(nullptr, nullptr);  // it would warn of every conflict
  mongoc_init();
}

std::vector<std::string> cells_in_a_row(std::span<const Row> orders) {
  std::vector<std::string> cells;
  for (const Row& order : orders) cells.insert(cells.end(), order.begin(), order.end());
  return cells;
}

// The driver's calls block, so each connection has a thread, as it would in an application.
class MongodbConnection : public Connection {
 public:
  explicit MongodbConnection(const std::string& url) : app_(url) {}

  int socket() const override { return is_done_.number(); }

  Result<IoState> send(const Request& request, ReplyMode /*mode*/) override {
    request_ = request;  // a round that fails leaves its requests in flight
    TRY(thread_.submit([this] {
      answer_ = caught<Answer>([this] { return app_.answer(request_); });
      eventfd_write(is_done_.number(), 1);
    }));
    return IoState::kWantsRead;
  }

  Result<IoState> resume() override {
    eventfd_t count = 0;
    if (eventfd_read(is_done_.number(), &count) != 0) return IoState::kWantsRead;
    if (!answer_) return answer_.error();
    TRY(check_row_count(request_, answer_->size()));
    return IoState::kDone;
  }

  Result<Answer> take_answer() override { return std::move(answer_); }

 private:
  MongodbApp app_;
  Descriptor is_done_{eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
  Request request_;
  Result<Answer> answer_;
  ThreadPool thread_{1, 1};
};

class Mongodb : public Backend {
 public:
  explicit Mongodb(MongodbCluster cluster) : cluster_(std::move(cluster)) {}

  Result<std::string> version() override { return mongodb_version(cluster_.url); }

  Result<Loaded> load(const Orders& orders, std::uint64_t count) override {
    return caught<Loaded>([&] {
      MongodbApp app(cluster_.url);
      app.create_collections();
      const auto started = std::chrono::steady_clock::now();
      return Loaded{app.load(orders, count), std::chrono::steady_clock::now() - started};
    });
  }

  Request prepare(const Query& query) const override { return sql_request(query, cells_in_a_row); }

  Result<std::unique_ptr<Connection>> connect() override {
    return caught<std::unique_ptr<Connection>>(
        [this] { return std::make_unique<MongodbConnection>(cluster_.url); });
  }

  Result<std::uint64_t> disk_bytes() override { return failure("the disk is not measured here"); }

 private:
  MongodbCluster cluster_;
};

}  // namespace

Result<std::string> mongodb_version(const std::string& url) {
  start_driver();
  return caught<std::string>([&url] { return MongodbApp(url).version(); });
}

Result<std::unique_ptr<Backend>> start_mongodb(const std::filesystem::path& folder) {
  start_driver();
  return std::make_unique<Mongodb>(TRY(MongodbCluster::start(folder)));
}

}  // namespace orderbase::bench
