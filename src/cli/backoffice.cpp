#include <algorithm>

#include <fmt/format.h>

#include "base/log.h"
#include "cli/command.h"
#include "cli/serving.h"
#include "cli/tokens.h"
#include "client/client.h"

namespace orderbase::cli {
namespace {

// What it needed a token to copy, it shows to nobody without one.
api::Guard with_own_token(api::Guard guard, const std::string& own) {
  if (!own.empty() && std::ranges::count(guard.tokens, own, &api::Token::secret) == 0)
    guard.tokens.push_back({"token-file", own, api::Role::kRead});
  return guard;
}

Result<> renew_office(api::Server& server, client::Client& upstream, const Settings& settings) {
  client::Credentials credentials = TRY(credentials_of(settings));
  TRY(server.renew(with_own_token(TRY(guard_of(settings)), credentials.token)));
  upstream.set_credentials(std::move(credentials));
  return {};
}

Result<Exit> run_backoffice(const Arguments& arguments, const Settings& settings) {
  const Serving serving(arguments, settings);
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
  options.guard = with_own_token(std::move(options.guard), credentials.token);
  options.lifecycle.reset();
  std::unique_ptr<api::Server> server = TRY(api::Server::start(upstream, *office, options));
  log_info(fmt::format("Serving the back office of {} at {}", settings.server, server->url()));
  return serving.run(std::move(server), [&](api::Server& running, Settings fresh) {
    fresh.server = settings.server;
    return renew_office(running, upstream, fresh);
  });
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
