#include "cli/config/credentials.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <string>
#include <system_error>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

namespace orderbase::cli {
namespace {

constexpr std::size_t kMaxSecretBytes = 1024;

Result<std::string> read_token_file(const RawSetting& given) {
  const std::filesystem::path path = given.base / given.text;
  std::ifstream file(path, std::ios::binary);
  std::string secret(2 * kMaxSecretBytes, '\0');
  file.read(secret.data(), static_cast<std::streamsize>(secret.size()));
  // The path is not shown, since a secret may have been given in its place.
  if (!file.is_open() || file.bad()) {
    return invalid_parameter(given.source, "names a file that cannot be read: " +
                                               std::generic_category().message(errno));
  }
  secret.resize(static_cast<std::size_t>(file.gcount()));
  boost::trim(secret);
  TRY(check_secret(secret, "the token in the file of " + given.source));
  return secret;
}

Result<std::vector<api::Token>> accepted_tokens(const Settings& settings) {
  std::vector<api::Token> tokens = settings.tokens;
  if (settings.token.empty()) return tokens;
  TRY(check_secret(settings.token, kTokenVariable));
  // The variable may be set for client commands. It must not turn a configured token into an admin.
  if (std::ranges::count(tokens, settings.token, &api::Token::secret) == 0)
    tokens.push_back({kTokenVariable, settings.token, api::Role::kAdmin});
  return tokens;
}

}  // namespace

Result<> check_secret(std::string_view secret, std::string_view source) {
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (!secret.empty() && secret.size() <= kMaxSecretBytes &&
      std::ranges::all_of(secret, is_visible))
    return {};
  return invalid_parameter(source, fmt::format("must be 1 to {} ASCII characters without spaces, "
                                               "such as `openssl rand -hex 32` prints",
                                               kMaxSecretBytes));
}

Result<api::SecurityOptions> security_options(const Settings& settings) {
  api::SecurityOptions security;
  security.tokens = TRY(accepted_tokens(settings));
  const std::filesystem::path& certificate = settings.tls_certificate;
  const std::filesystem::path& key = settings.tls_key;
  if (certificate.empty() && !key.empty())
    return invalid_parameter("--tls-key", "needs --tls-cert");
  if (!certificate.empty())
    security.tls = TRY(net::TlsContext::for_server(certificate, key.empty() ? certificate : key));
  return security;
}

Result<client::Credentials> credentials_of(const Settings& settings) {
  client::Credentials credentials{.token = settings.token};
  const RawSetting& file = settings.token_file;
  if (!file.text.empty() && (settings.token.empty() || file.origin >= Origin::kEnvironment)) {
    credentials.token = TRY(read_token_file(file));
  } else if (!settings.token.empty()) {
    TRY(check_secret(settings.token, kTokenVariable));
  }
  const auto is_secure = [](const std::string& url) { return url.starts_with("https:"); };
  if (std::ranges::any_of(settings.servers, is_secure))
    credentials.tls = TRY(net::TlsContext::for_client(settings.tls_authorities));
  return credentials;
}

Result<std::unique_ptr<client::Client>> connect_to_server(const Settings& settings) {
  return client::Client::connect(settings.servers, TRY(credentials_of(settings)));
}

}  // namespace orderbase::cli
