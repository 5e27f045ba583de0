#include "http/event_loop.h"

#include <array>
#include <mutex>
#include <utility>
#include <vector>

#include <boost/asio/basic_waitable_timer.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <poll.h>

namespace orderbase::http {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

// Naming the executor spares every operation the allocations of Asio's default, type-erased one.
using Executor = asio::io_context::executor_type;
using TcpSocket = asio::basic_stream_socket<tcp, Executor>;
using TcpAcceptor = asio::basic_socket_acceptor<tcp, Executor>;
using SteadyTimer =
    asio::basic_waitable_timer<std::chrono::steady_clock,
                               asio::wait_traits<std::chrono::steady_clock>, Executor>;

class AsioSocket : public Socket {
 public:
  explicit AsioSocket(TcpSocket socket) : socket_(std::move(socket)) {
    socket_.set_option(tcp::no_delay(true), ignored_);
    socket_.non_blocking(true, ignored_);
  }

  std::string peer() const override {
    error_code gone;
    return socket_.remote_endpoint(gone).address().to_string();
  }

  void read(std::span<char> buffer, std::shared_ptr<Events> events) override {
    socket_.async_read_some(asio::buffer(buffer.data(), buffer.size()),
                            [events = std::move(events)](error_code error, std::size_t size) {
                              if (error && error != asio::error::eof) return events->on_broken();
                              events->on_read(size);
                            });
  }

  void await_writable(std::shared_ptr<Events> events) override {
    socket_.async_wait(TcpSocket::wait_write, [events = std::move(events)](error_code error) {
      if (error) return events->on_broken();
      events->on_writable();
    });
  }

  void await_reset(std::shared_ptr<Events> events) override {
    socket_.async_wait(TcpSocket::wait_error,
                       [events = std::move(events)](error_code /*any*/) { events->on_broken(); });
  }

  bool has_input_ended() override {
    pollfd asked{.fd = socket_.native_handle(), .events = POLLRDHUP};
    return ::poll(&asked, 1, 0) > 0;
  }

  std::optional<std::size_t> send(std::string_view first, std::string_view second) override {
    error_code error;
    const std::array buffers{asio::buffer(first), asio::buffer(second)};
    const std::size_t size = socket_.write_some(buffers, error);
    if (error && error != asio::error::would_block) return std::nullopt;
    return size;
  }

  void end_output() override { socket_.shutdown(TcpSocket::shutdown_send, ignored_); }

  void reset_connection() override {
    socket_.set_option(TcpSocket::linger(true, 0), ignored_);
    socket_.close(ignored_);  // Asio's destructor would clear the linger option
  }

 protected:
  TcpSocket& socket() { return socket_; }

 private:
  TcpSocket socket_;
  error_code ignored_;  // after such a failure, the next read fails too
};

class TlsSocket final : public AsioSocket, public std::enable_shared_from_this<TlsSocket> {
 public:
  TlsSocket(TcpSocket plain, const net::TlsContext& context)
      : AsioSocket(std::move(plain)), stream_(context, socket().native_handle()) {}

  void read(std::span<char> buffer, std::shared_ptr<Events> events) override {
    using enum net::IoResult::State;
    const auto [state, size] = stream_.read(buffer);
    if (state == kWantsRead || state == kWantsWrite) {
      return socket().async_wait(
          state == kWantsRead ? TcpSocket::wait_read : TcpSocket::wait_write,
          [alive = weak_from_this(), buffer, events = std::move(events)](error_code error) {
            const std::shared_ptr<TlsSocket> self = alive.lock();
            if (error || !self) return events->on_broken();
            self->read(buffer, events);
          });
    }
    if (stream_.received_plain_http()) refuse_plain_http(buffer);
    asio::post(socket().get_executor(),
               [events = std::move(events), broke = state == kFailed, size = size] {
                 if (broke) return events->on_broken();
                 events->on_read(size);
               });
  }

  std::optional<std::size_t> send(std::string_view first, std::string_view second) override {
    const auto [state, size] = stream_.write(first, second);
    if (state == net::IoResult::State::kDone || state == net::IoResult::State::kWantsWrite)
      return size;
    return std::nullopt;
  }

  void end_output() override {
    stream_.end_output();
    AsioSocket::end_output();
  }

 private:
  void refuse_plain_http(std::span<char> scratch) {
    AsioSocket::send(
        "HTTP/1.1 400 Bad Request\r\nConnection: close\r\nContent-Type: application/json\r\n\r\n",
        R"({"error":{"code":"unsupported","message":"this server speaks TLS; use https://",)"
        R"("param":null}})");
    error_code ignored;  // closing with unread input would reset the connection
    socket().read_some(asio::buffer(scratch.data(), scratch.size()), ignored);
  }

  net::TlsStream stream_;
};

class AsioTimer final : public Timer {
 public:
  AsioTimer(const Executor& executor, Duration delay, EventLoop::Task task)
      : timer_(executor, delay), task_(std::make_shared<EventLoop::Task>(std::move(task))) {
    // Cancelling does not remove a completion that is already queued, so it checks this pointer.
    timer_.async_wait([wanted = std::weak_ptr(task_)](error_code /*cancelled*/) {
      if (const auto due = wanted.lock()) (*due)();
    });
  }

 private:
  SteadyTimer timer_;
  std::shared_ptr<EventLoop::Task> task_;
};

class AsioLoop final : public EventLoop {
 public:
  Executor executor() { return context_.get_executor(); }

  void run() override { context_.run(); }

  void finish() override {
    const std::scoped_lock lock(mutex_);
    finished_ = true;
    work_.reset();
  }

  // A burst of tasks, such as the replies of one commit, wakes the thread once.
  void post(Task task) override {
    const std::scoped_lock lock(mutex_);
    if (finished_) return;
    posted_.push_back(std::move(task));
    if (posted_.size() == 1) asio::post(executor(), [this] { run_posted(); });
  }

  std::unique_ptr<Timer> after(Duration delay, Task task) override {
    return std::make_unique<AsioTimer>(executor(), delay, std::move(task));
  }

  Result<std::unique_ptr<Listener>> listen(const net::Address& address) override;

 private:
  void run_posted() {
    {
      const std::scoped_lock lock(mutex_);
      running_.swap(posted_);
    }
    for (Task& task : running_) std::exchange(task, nullptr)();
    running_.clear();
  }

  asio::io_context context_{1};
  asio::executor_work_guard<Executor> work_{context_.get_executor()};
  std::vector<Task> running_;

  std::mutex mutex_;
  std::vector<Task> posted_;
  bool finished_ = false;
};

class AsioListener final : public Listener {
 public:
  AsioListener(const Executor& executor, const tcp::endpoint& endpoint)
      : acceptor_(executor, endpoint) {}

  net::Address address() const override {
    const tcp::endpoint endpoint = acceptor_.local_endpoint();
    return {endpoint.address().to_string(), endpoint.port(), *tls_ != nullptr};
  }

  void accept(EventLoop& owner, Accepted accepted) override {
    acceptor_.async_accept(
        dynamic_cast<AsioLoop&>(owner).executor(),
        [accepted = std::move(accepted), tls = tls_](error_code error, TcpSocket socket) {
          if (error) return accepted(nullptr);
          if (*tls) return accepted(std::make_shared<TlsSocket>(std::move(socket), **tls));
          accepted(std::make_shared<AsioSocket>(std::move(socket)));
        });
  }

  void use_tls(net::TlsContext::Shared context) override { *tls_ = std::move(context); }

 private:
  TcpAcceptor acceptor_;
  std::shared_ptr<net::TlsContext::Shared> tls_ = std::make_shared<net::TlsContext::Shared>();
};

Result<std::unique_ptr<Listener>> AsioLoop::listen(const net::Address& address) {
  try {
    // "localhost" means IPv4, which every client can reach, whichever address it tries first.
    const auto ip =
        asio::ip::make_address(address.host == "localhost" ? "127.0.0.1" : address.host);
    return std::make_unique<AsioListener>(executor(), tcp::endpoint(ip, address.port));
  } catch (const boost::system::system_error& failure) {
    return Error{ErrorCode::kUnavailable,
                 "cannot listen on " + address.to_string() + ": " + failure.code().message()};
  }
}

}  // namespace

std::shared_ptr<EventLoop> EventLoop::create() {
  return std::make_shared<AsioLoop>();
}

}  // namespace orderbase::http
