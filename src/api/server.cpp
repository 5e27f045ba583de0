#include "api/server.h"

#include <algorithm>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "api/replies.h"
#include "api/router.h"
#include "http/server.h"

namespace orderbase::api {
namespace {

constexpr unsigned kMaxDefaultThreads = 16;

Result<http::ServerOptions> transport_options(const Options& options) {
  const http::Address address = TRY(http::Address::parse(options.listen, "listen"));
  if (!address.is_loopback() && options.tokens.empty()) {
    return invalid_parameter(
        "listen", fmt::format("must be a loopback address such as 127.0.0.1:{}, not {}: without "
                              "access tokens, anyone who reached the server could change orders. "
"Set ORDERBASE_TOKEN, or [[tokens]] in the configuration file",
                              address.port, excerpt(options.listen)));
  }
  const unsigned threads = std::clamp(std::thread::hardware_concurrency(), 1U, kMaxDefaultThreads);
  return http::ServerOptions{
      .address = address,
      .threads = options.io_threads > 0 ? options.io_threads : threads,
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
      if (const Result<> taken = route(services_, exchange, request); !taken) {
        exchange.respond(error_reply(taken.error()));
      }
    };
    const auto admit = [this](const http::Request& head, http::Visit& visit) {
      return screen(services_, head, visit);
    };
    http::ServerOptions options = TRY(transport_options(services_.options));
    transport_ = TRY(http::Server::start(std::move(options), {answer, error_reply, admit}));
    return {};
  }

  std::string url() const override { return transport_->address().url(); }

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
