#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "http/budget.h"
#include "http/buffers.h"
#include "http/event_loop.h"
#include "http/exchange.h"
#include "http/server.h"
#include "http/wire.h"

namespace orderbase::http {

// The state that all of a server's connections share.
struct ServerState {
  ServerState(ServerOptions given_options, Handlers given_handlers)
      : options(std::move(given_options)), handlers(std::move(given_handlers)) {}

  const ServerOptions options;
  const Handlers handlers;
  Budget small_bodies{options.body_budget_bytes / 8};
  Budget large_bodies{options.body_budget_bytes - options.body_budget_bytes / 8};
  Budget responses{options.response_budget_bytes};
  std::atomic<std::size_t> connections = 0;
  std::atomic<std::size_t> connections_over_limit = 0;
  std::atomic<std::size_t> awaiting_budget = 0;
};

// Handles one client's requests, one at a time. Only its loop's thread may use it until it has
// closed. After that, any thread may destroy it.
class Connection final : public Socket::Events, public std::enable_shared_from_this<Connection> {
 public:
  Connection(std::shared_ptr<Socket> socket, std::shared_ptr<EventLoop> loop,
             std::shared_ptr<ServerState> server, bool is_over_limit)
      : server_(std::move(server)),
        loop_(std::move(loop)),
        socket_(std::move(socket)),
        is_over_limit_(is_over_limit),
        info_{.peer = socket_->peer()} {}

  // The server calls these.
  void start() { advance(); }
  void check_timeouts(Instant time);
  void stop();  // makes the current request the last
  void abort();
  bool is_closed() const { return phase_ == Phase::kClosed; }

  // Exchange calls these, and documents them.
  EventLoop& loop() const { return *loop_; }
  bool is_handling(std::uint64_t number) const { return number == number_ && !is_closed(); }
  bool client_has_left() const { return input_ended_; }
  bool is_abandoned() const { return is_abandoned_; }
  bool responses_are_backed_up() const { return server_->responses.is_exceeded(); }
  const RequestInfo& info() const { return info_; }
  void park() { info_.parked = info_.parked.value_or(now()); }
  void run(const Exchange::Task& task);
  void respond(Response response);
  void after(Duration delay, Exchange::Task task);
  void on_interrupt(Exchange::Task task);
  void begin_stream(Response start, Exchange::Task more);
  void send_piece(std::string piece);
  void finish_stream();

 private:
  enum class Phase : std::uint8_t {
    kHead,
    kBody,
    kAwaitingBudget,
    kHandling,
    kSending,
    kLingering,  // the last response was sent, and further input is discarded
    kClosed,
  };

  void on_read(std::size_t size) override;
  void on_writable() override;
  void on_broken() override { close(); }

  // Receiving, in connection.cpp.
  void advance();
  bool step();
  bool parse();
  void begin_request();
  void begin_body();
  bool claim_body();
  void await_budget();
  void retry_budget();
  void dispatch();
  void handle();
  void read_more();
  void enter(Phase phase);
  void note_progress(std::size_t bytes);
  void close();

  // Responding, in connection_response.cpp.
  void refuse(const Error& error);
  void refuse_before_body(Response response);
  void interrupt();
  void probe_client();
  void close_idle();
  void write_head(const Response& response, std::optional<std::size_t> body_size);
  void send_then(Phase next);
  void send_last();
  void on_sent();

  const ServerOptions& options() const { return server_->options; }

  std::shared_ptr<ServerState> server_;
  std::shared_ptr<EventLoop> loop_;
  std::shared_ptr<Socket> socket_;
  std::unique_ptr<Timer> timer_;

  Phase phase_ = Phase::kHead;
  Phase after_sending_ = Phase::kHead;
  Instant waiting_since_ = now();  // when the phase began, or last made progress
  std::size_t progress_bytes_ = 0;
  bool is_over_limit_;  // it may make one request, which must bypass the limit
  bool advancing_ = false;
  bool reading_ = false;
  bool input_ended_ = false;
  bool stopping_ = false;
  bool has_probed_ = false;
  std::atomic<bool> is_abandoned_ = false;

  InputBuffer input_;
  RequestParser parser_;
  Framing framing_;
  Budget::Claim body_claim_;
  std::size_t bytes_to_discard_ = 0;  // the rest of a refused body
  RequestInfo info_;

  std::uint64_t number_ = 0;  // identifies the open exchange, or else the next one
  bool is_head_ = false;
  bool is_read_only_ = false;
  Exchange::Task on_interrupt_;
  std::shared_ptr<const Exchange::Task> more_;  // set while streaming
  OutputBuffer output_;
  Budget::Claim response_claim_;
};

// Bodies up to this size, in either direction, never queue behind larger ones.
inline constexpr std::size_t kSmallBodyBytes = std::size_t{64} << 10;

}  // namespace orderbase::http
