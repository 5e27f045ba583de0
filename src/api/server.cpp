#include "api/server.h"

#include <utility>

#include <fmt/format.h>

#include "api/request/replies.h"
#include "api/router.h"
#include "http/server.h"

namespace orderbase::api {
namespace {

Result<http::ServerOptions> http_options(const Options& options) {
  const net::Address address = TRY(net::Address::parse(options.listen, "listen"));
  if (!address.is_loopback() && options.security.tokens.empty()) {
    return invalid_parameter(
        "listen", fmt::format("must be a loopback address such as 127.0.0.1:{}, not {}: without "
                              "access tokens, anyone who reached the server could change orders. "
                              "Set ORDERBASE_TOKEN, or [[tokens]] in the configuration file",
                              address.port, excerpt(options.listen)));
  }
  if (options.security.tokens.empty()) log_info("No token is set, so every local user is an admin");
  if (!address.is_loopback() && !options.security.tls)
    log_warning("tokens and orders cross the network in the clear; --tls-cert turns on TLS");
  return http::ServerOptions{
      .address = address,
      .tls = options.security.tls,
      .threads = io_threads(),
      .max_connections = options.max_connections,
      .max_body_bytes = options.max_body_bytes,
      .body_limit_advice =
          options.max_body_bytes < kMaxBodyBytes ? "; a larger --memory raises this limit" : "",
      .body_budget_bytes = options.body_budget_bytes,
      .response_budget_bytes = options.body_budget_bytes,
  };
}

template <typename Context>
class RunningServer final : public Server {
 public:
  template <typename... Parts>
  explicit RunningServer(Parts&&... parts)
      : context_(route_table(), std::forward<Parts>(parts)...) {}
  ~RunningServer() override { RunningServer::stop(); }

  Result<> listen() {
    const auto answer = [this](const http::Exchange& exchange, http::Request& request) {
      context_.log.note_start(exchange.info());
      if (const Result<> taken = route(context_, exchange, request); !taken) {
        exchange.respond(error_reply(taken.error()));
      }
    };
    const auto admit = [this](const http::Request& head, http::RequestInfo& info) {
      return check_head(context_, head, info);
    };
    const auto note = [this](const http::RequestInfo& info, const http::Response& response) {
      const auto took = info.parked.value_or(std::chrono::steady_clock::now()) - info.began;
      context_.stats.note(info, response, took);
      context_.log.note_answer(info, response, took);
    };
    http::ServerOptions options = TRY(http_options(context_.options));
    http_server_ = TRY(http::Server::start(std::move(options), {answer, error_reply, admit, note}));
    context_.http_server = http_server_.get();
    return {};
  }

  std::string url() const override { return http_server_->address().url(); }

  Result<> reload(const SecurityOptions& security) override {
    if (security.tokens.empty() && context_.authenticator.has_tokens())
      return Error{ErrorCode::kUnsupported, "doing without any token takes a restart"};
    if ((security.tls != nullptr) != http_server_->address().is_secure)
      return Error{ErrorCode::kUnsupported, "turning TLS on or off takes a restart"};
    context_.authenticator.replace(security.tokens);
    http_server_->renew_tls(security.tls);
    return {};
  }

  void note_reload(bool has_failed) override { context_.reload_has_failed = has_failed; }

  void stop() override {
    context_.stopping = true;
    if (http_server_) http_server_->stop();
    context_.stop_workers();
  }

 private:
  Context context_;
  std::unique_ptr<http::Server> http_server_;
};

}  // namespace

Result<std::unique_ptr<Server>> Server::start(Store& store, counters::Counters* counters,
                                              backoffice::BackOffice* office, Options options) {
  auto server =
      std::make_unique<RunningServer<StoreContext>>(store, counters, office, std::move(options));
  TRY(server->listen());
  return server;
}

Result<std::unique_ptr<Server>> Server::start(const client::Client& upstream,
                                              backoffice::BackOffice& office, Options options) {
  auto server =
      std::make_unique<RunningServer<ForwardingContext>>(upstream, office, std::move(options));
  TRY(server->listen());
  return server;
}

}  // namespace orderbase::api
