#include <algorithm>

#include <fmt/format.h>

#include "base/log.h"
#include "cli/commands/command.h"
#include "cli/config/credentials.h"
#include "cli/wiring/server_process.h"
#include "client/client.h"

namespace orderbase::cli {
namespace {

// If the server needs a token, its copy must need one too. So the back office accepts its own token
// for reading, which turns authentication on.
api::SecurityOptions with_own_token(api::SecurityOptions security, const std::string& own) {
  if (!own.empty() && std::ranges::count(security.tokens, own, &api::Token::secret) == 0)
    security.tokens.push_back({"token-file", own, api::Role::kRead});
  return security;
}

Result<> reload_backoffice(api::Server& server, client::Client& upstream,
                           const Settings& settings) {
  client::Credentials credentials = TRY(credentials_of(settings));
  TRY(server.reload(with_own_token(TRY(security_options(settings)), credentials.token)));
  upstream.set_credentials(std::move(credentials));
  return {};
}

Result<std::vector<net::Address>> upstream_servers(const Settings& settings) {
  const net::Address own = TRY(net::Address::parse(settings.listen, "--listen"));
  std::vector<net::Address> servers;
  servers.reserve(settings.servers.size());
  for (const std::string& url : settings.servers) {
    servers.push_back(TRY(net::Address::parse_url(url, "--server")));
    if (servers.back().is_loopback() && servers.back().port == own.port) {
      return invalid_parameter("--listen",
                               "must have another port than --server, such as 127.0.0.1:7401");
    }
  }
  return servers;
}

Result<Exit> run_backoffice(const Arguments& arguments, const Settings& settings) {
  ServerProcess process(arguments, settings);
  std::vector<net::Address> servers = TRY(upstream_servers(settings));
  // The client does not connect yet, so the back office can answer from its copy while the server
  // is down.
  const client::Credentials credentials = TRY(credentials_of(settings));
  client::Client upstream(std::move(servers), credentials);
  const std::unique_ptr<backoffice::BackOffice> office = TRY(backoffice::BackOffice::open(
      upstream, backoffice_options(settings, settings.memory.standalone_backoffice_bytes)));
  api::Options options = TRY(server_options(settings));
  options.security = with_own_token(std::move(options.security), credentials.token);
  options.lifecycle.reset();
  const std::unique_ptr<api::Server> server = TRY(api::Server::start(upstream, *office, options));
  log_info(fmt::format("Serving the back office of {} at {}", fmt::join(settings.servers, ", "),
                       server->url()));
  const auto reload = [&](api::Server& running, Settings fresh) {
    fresh.servers = settings.servers;
    return reload_backoffice(running, upstream, fresh);
  };
  TRY(process.run(*server, reload));
  return Exit::kDone;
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
