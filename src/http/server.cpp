#include "http/server.h"

#include <algorithm>
#include <future>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <pthread.h>

#include "http/connection.h"
#include "http/event_loop.h"

namespace orderbase::http {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kSweepInterval{250};
constexpr milliseconds kStoppingSweepInterval{5};
constexpr milliseconds kAcceptPause{50};

// One thread and its connections. Timeouts come from a periodic sweep, so a request sets no timer.
class IoThread {
 public:
  explicit IoThread(std::shared_ptr<ServerState> server) : server_(std::move(server)) {}

  EventLoop& loop() { return *loop_; }

  void start() {
    thread_ = std::thread([this] {
      pthread_setname_np(pthread_self(), "http");
      sweep();
      loop_->run();
    });
  }

  void adopt(std::shared_ptr<Socket> socket, bool is_over_limit) {
    loop_->post([this, socket = std::move(socket), is_over_limit]() mutable {
      connections_.push_back(
          std::make_shared<Connection>(std::move(socket), loop_, server_, is_over_limit));
      connections_.back()->start();
    });
  }

  // The thread ends when its last connection has closed.
  void stop(Instant deadline) {
    loop_->post([this, deadline] {
      deadline_ = deadline;
      for (const auto& connection : connections_) connection->stop();
      sweep();
    });
  }

  void join() { thread_.join(); }

 private:
  void sweep() {
    const Instant time = now();
    for (const auto& connection : connections_) {
      connection->check_timeouts(time);
      if (deadline_ && time >= *deadline_) connection->abort();
    }
    std::erase_if(connections_, [](const auto& connection) { return connection->is_closed(); });
    if (deadline_ && connections_.empty()) {
      timer_.reset();
      return loop_->finish();
    }
    timer_ = loop_->after(deadline_ ? kStoppingSweepInterval : kSweepInterval, [this] { sweep(); });
  }

  std::shared_ptr<ServerState> server_;
  std::shared_ptr<EventLoop> loop_ = EventLoop::create();
  std::vector<std::shared_ptr<Connection>> connections_;
  std::unique_ptr<Timer> timer_;
  std::optional<Instant> deadline_;
  std::thread thread_;
};

// The first thread also accepts connections, and assigns them to the threads in turn.
class RunningServer final : public Server {
 public:
  explicit RunningServer(std::shared_ptr<ServerState> server) : server_(std::move(server)) {
    for (unsigned i = 0; i < std::max(1U, server_->options.threads); ++i) {
      threads_.push_back(std::make_unique<IoThread>(server_));
    }
  }

  ~RunningServer() override { RunningServer::stop(); }

  Result<> listen() {
    listener_ = TRY(accepting_loop().listen(server_->options.address));
    listener_->use_tls(server_->options.tls);
    address_ = listener_->address();
    accept();
    for (const auto& thread : threads_) thread->start();
    running_ = true;
    return {};
  }

  const net::Address& address() const override { return address_; }
  std::size_t connections() const override { return server_->connections; }

  void renew_tls(net::TlsContext::Shared context) override {
    std::promise<void> renewed;
    const std::scoped_lock lock(stop_mutex_);
    if (!running_) return;
    accepting_loop().post([&] {
      listener_->use_tls(std::move(context));
      renewed.set_value();
    });
    renewed.get_future().wait();
  }

  void stop() override {
    const std::scoped_lock lock(stop_mutex_);
    if (!std::exchange(running_, false)) return;
    // This goes through the accepting thread, so that no thread gets a connection after its stop.
    accepting_loop().post([this, deadline = now() + server_->options.stop_timeout] {
      listener_.reset();
      pause_.reset();
      for (const auto& thread : threads_) thread->stop(deadline);
    });
    for (const auto& thread : threads_) thread->join();
  }

 private:
  EventLoop& accepting_loop() { return threads_.front()->loop(); }

  void accept() {
    const std::size_t most = server_->options.max_connections;
    if (server_->connections + server_->connections_over_limit >= most + most / 8)
      return accept_later();
    IoThread& owner = *threads_[accepted_++ % threads_.size()];
    listener_->accept(owner.loop(), [this, &owner](std::shared_ptr<Socket> socket) {
      if (!listener_) return;
      if (!socket) return accept_later();
      const bool is_over_limit = server_->connections >= server_->options.max_connections;
      ++(is_over_limit ? server_->connections_over_limit : server_->connections);
      owner.adopt(std::move(socket), is_over_limit);
      accept();
    });
  }

  void accept_later() {
    pause_ = accepting_loop().after(kAcceptPause, [this] { accept(); });
  }

  std::shared_ptr<ServerState> server_;
  std::vector<std::unique_ptr<IoThread>> threads_;
  std::unique_ptr<Listener> listener_;
  std::unique_ptr<Timer> pause_;
  std::size_t accepted_ = 0;
  net::Address address_;
  std::mutex stop_mutex_;
  bool running_ = false;
};

}  // namespace

Result<std::unique_ptr<Server>> Server::start(ServerOptions options, Handlers handlers) {
  auto server = std::make_unique<RunningServer>(
      std::make_shared<ServerState>(std::move(options), std::move(handlers)));
  TRY(server->listen());
  return server;
}

}  // namespace orderbase::http
