#include <algorithm>

#include <fmt/format.h>

#include "base/log.h"
#include "cli/command.h"
#include "cli/serving.h"
#include "cli/tokens.h"
#include "client/client.h"

namespace orderbase::cli {
namespace {

Result<Exit> run_backoffice(const Arguments& /*arguments*/, const Settings& settings) {
  const StopSignals stop_signals = prepare_to_serve();
  const http::Address address = TRY(http::Address::parse_url(settings.server, "--server"));
  if (const http::Address own = TRY(http::Address::parse(settings.listen, "--listen"));
      address.is_loopback() && address.port == own.port) {
    return invalid_parameter("--listen",
                             "must have another port than --server, such as "
                             "127.0.0.1:7401");
  }
  // It starts without the server, and answers from its copy until that is back.
  const client::Credentials credentials = TRY(credentials_of(settings));
  client::Client upstream(address, credentials);
  const std::unique_ptr<backoffice::BackOffice> office = TRY(backoffice::BackOffice::open(
      upstream, backoffice_options(settings, settings.memory.lone_backoffice_bytes)));
  api::Options options = TRY(server_options(settings));
  // What it needed a token to copy, it shows to nobody without one.
  if (!credentials.token.empty() &&
      std::ranges::count(options.tokens, credentials.token, &api::Token::secret) == 0)
    options.tokens.push_back({"token-file", credentials.token, api::Role::kRead});
  options.lifecycle.reset();
  std::unique_ptr<api::Server> server = TRY(api::Server::start(upstream, *office, options));
  log_info(fmt::format("Serving the back office of {} at {}", settings.server, server->url()));
  return serve_until_stopped(std::move(server), stop_signals);
}

}  // namespace

Subcommand backoffice_command() {
  return {.name = "backoffice",
          .summary = "Run search, reports and the console apart from the server",
          .examples = {"orderbase backoffice --server http://127.0.0.1:7400 --data ./office "
                       "--listen 127.0.0.1:7401"},
          .settings = {"server", "data", "listen", "memory", "timezone", "backoffice-window",
                       "backoffice-deadline"},
          .run = run_backoffice};
}

}  // namespace orderbase::cli
