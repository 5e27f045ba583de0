#include "api/server.h"

#include <algorithm>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "api/replies.h"
#include "api/router.h"
#include "api/routes.h"
#include "http/server.h"

namespace orderbase::api {
namespace {

constexpr unsigned kMaxThreads = 16;

Result<http::ServerOptions> transport_options(const Options& options) {
  const http::Address address = TRY(http::Address::parse(options.listen, "listen"));
  if (!address.is_loopback() && options.guard.tokens.empty()) {
    return invalid_parameter(
        "listen", fmt::format("must be a loopback address such as 127.0.0.1:{}, not {}: without "
                              "access tokens, anyone who reached the server could change orders. "
                              "Set ORDERBASE_TOKEN, or [[tokens]] in the configuration file",
                              address.port, excerpt(options.listen)));
  }
  if (options.guard.tokens.empty()) log_info("No token is set, so every local user is an admin");
  if (!address.is_loopback() && !options.guard.tls)
    log_warning("tokens and orders cross the network in the clear; --tls-cert turns on TLS");
  return http::ServerOptions{
      .address = address,
      .tls = options.guard.tls,
      .threads = io_threads(),
      .max_connections = options.max_connections,
      .max_body_bytes = options.max_body_bytes,
      .body_limit_advice =
          options.max_body_bytes < kMaxBodyBytes ? "; a larger --memory raises this limit" : "",
      .body_budget_bytes = options.body_budget_bytes,
      .response_budget_bytes = options.body_budget_bytes,
  };
}

template <typename Equipment>
class RunningServer final : public Server {
 public:
  template <typename... Parts>
  explicit RunningServer(Parts&&... parts) : services_(std::forward<Parts>(parts)...) {}
  ~RunningServer() override { RunningServer::stop(); }

  Result<> listen() {
    const auto answer = [this](const http::Exchange& exchange, http::Request& request) {
      RequestLog::note_start(exchange.visit());
      if (const Result<> taken = route(services_, exchange, request); !taken) {
        exchange.respond(error_reply(taken.error()));
      }
    };
    const auto admit = [this](const http::Request& head, http::Visit& visit) {
      return screen(services_, head, visit);
    };
    const auto note = [this](const http::Visit& visit, const http::Response& response) {
      const auto took = visit.parked.value_or(std::chrono::steady_clock::now()) - visit.began;
      services_.traffic.note(visit, response, took);
      services_.log.note_answer(visit, response, took);
    };
    http::ServerOptions options = TRY(transport_options(services_.options));
    transport_ = TRY(http::Server::start(std::move(options), {answer, error_reply, admit, note}));
    services_.transport = transport_.get();
    return {};
  }

  std::string url() const override { return transport_->address().url(); }

  Result<> renew(const Guard& guard) override {
    if (guard.tokens.empty() && services_.gate.has_tokens())
      return Error{ErrorCode::kUnsupported, "doing without any token takes a restart"};
    if ((guard.tls != nullptr) != transport_->address().is_secure)
      return Error{ErrorCode::kUnsupported, "turning TLS on or off takes a restart"};
    services_.gate.replace(guard.tokens);
    transport_->renew_tls(guard.tls);
    return {};
  }

  void note_reload(bool has_failed) override { services_.reload_has_failed = has_failed; }

  void stop() override {
    services_.stopping = true;
    if (transport_) transport_->stop();
    services_.stop_workers();
  }

 private:
  Equipment services_;
  std::unique_ptr<http::Server> transport_;
};

}  // namespace

unsigned io_threads() {
  return std::clamp(std::thread::hardware_concurrency(), 1U, kMaxThreads);
}

Desk::Desk(backoffice::BackOffice* given_office, Options given_options)
    : office(given_office), options(std::move(given_options)), traffic(routes().size()) {}

Result<std::unique_ptr<Server>> Server::start(Store& store, counters::Counters* counters,
                                              backoffice::BackOffice* office, Options options) {
  auto server =
      std::make_unique<RunningServer<Services>>(store, counters, office, std::move(options));
  TRY(server->listen());
  return server;
}

Result<std::unique_ptr<Server>> Server::start(const client::Client& upstream,
                                              backoffice::BackOffice& office, Options options) {
  auto server = std::make_unique<RunningServer<LoneDesk>>(upstream, office, std::move(options));
  TRY(server->listen());
  return server;
}

}  // namespace orderbase::api
