#include "api/access/authenticator.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>
#include <set>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>

#include "base/text.h"
#include "client/connection_pool.h"
#include "net/address.h"

namespace orderbase::api {
namespace {

Error cross_site_error(std::string_view header, std::string_view value) {
  return {ErrorCode::kForbidden,
          fmt::format("{} is {}, but this server has no access tokens and so answers only requests "
                      "to localhost that come from no other site",
                      header, excerpt(value))};
}

// Any web page can make a browser call localhost, directly or by DNS rebinding. The Origin and Host
// headers reveal both. The port in Host is not compared with ours, because a tunnel changes it.
Result<> check_site(const http::Request& request) {
  const std::string_view host = request.header("Host").value_or("localhost");
  const Result<net::Address> called = net::Address::parse_url(host, "Host");
  if (!called || !called->is_loopback()) return cross_site_error("Host", host);
  const std::optional<std::string_view> origin = request.header("Origin");
  if (!origin) return {};
  const Result<net::Address> caller = net::Address::parse_url(*origin, "Origin");
  if (!caller || !caller->is_loopback()) return cross_site_error("Origin", *origin);
  // A Host without a port means the default port of the page's scheme.
  const std::string same_site = (caller->is_secure ? "https://" : "http://") + std::string(host);
  if (caller->port == TRY(net::Address::parse_url(same_site, "Host")).port) return {};
  return cross_site_error("Origin", *origin);
}

std::optional<std::string_view> bearer_of(const http::Request& request) {
  constexpr std::string_view kScheme = "bearer ";
  std::string_view value = request.header("Authorization").value_or("");
  if (lower_case(value.substr(0, kScheme.size())) != kScheme) return std::nullopt;
  value.remove_prefix(std::min(value.find_first_not_of(' ', kScheme.size()), value.size()));
  return value;
}

// A random secret of this length and variety cannot be guessed, so it is never rate limited.
bool is_guessable(std::string_view secret) {
  constexpr std::size_t kSafeLength = 32;
  constexpr std::size_t kSafeVariety = 10;
  return secret.size() < kSafeLength ||
         std::set<char>(secret.begin(), secret.end()).size() < kSafeVariety;
}

// Everyone is an admin here, but a follower that has tokens may know its caller as less.
Role role_without_tokens(const http::Request& request) {
  const std::optional<std::string_view> forwarded = request.header(client::kForwardedHeader);
  return !forwarded || forwarded == role_name(Role::kAdmin) ? Role::kAdmin : Role::kWrite;
}

}  // namespace

Authenticator::Authenticator(const std::vector<Token>& tokens, std::string_view peer_secret) {
  if (!peer_secret.empty()) peer_ = digest_of(peer_secret);
  replace(tokens);
}

bool Authenticator::is_peers(const Digest& digest) const {
  return peer_ && CRYPTO_memcmp(peer_->data(), digest.data(), digest.size()) == 0;
}

Authenticator::Digest Authenticator::digest_of(std::string_view secret) {
  // The algorithm is fetched once, because the lookup costs more than the hash.
  static const EVP_MD* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  Digest digest{};
  if (EVP_Digest(secret.data(), secret.size(), digest.data(), nullptr, sha256, nullptr) != 1)
    throw std::runtime_error("OpenSSL cannot compute SHA-256");
  return digest;
}

void Authenticator::replace(const std::vector<Token>& tokens) {
  std::vector<KnownToken> known;
  known.reserve(tokens.size());
  for (const Token& token : tokens)
    known.push_back(
        {digest_of(token.secret), {token.name, token.role}, is_guessable(token.secret)});
  const std::scoped_lock lock(mutex_);
  known_.swap(known);
}

bool Authenticator::has_tokens() const {
  const std::shared_lock lock(mutex_);
  return !known_.empty();
}

// Every digest is compared in full, so the time taken reveals nothing about a secret.
Result<Caller> Authenticator::identify(const http::Request& request,
                                       http::RequestInfo& info) const {
  const std::shared_lock lock(mutex_);
  const std::optional<std::string_view> secret =
      peer_ || !known_.empty() ? bearer_of(request) : std::nullopt;
  const Digest digest = secret ? digest_of(*secret) : Digest();
  if (secret && is_peers(digest)) {
    info.is_from_peer = true;
    return Caller{std::string(kPeerName), Role::kAdmin};
  }
  if (known_.empty()) {
    TRY(check_site(request));
    return Caller{.role = peer_ ? role_without_tokens(request) : Role::kAdmin};
  }
  if (!secret) return Caller();
  const KnownToken* found = nullptr;
  for (const KnownToken& known : known_) {
    if (CRYPTO_memcmp(known.digest.data(), digest.data(), digest.size()) == 0) found = &known;
  }
  if (found != nullptr && !found->is_guessable) return found->caller;

  // Past the limit a right token is refused like a wrong one, since otherwise guessing could
  // continue. A connection that keeps sending the token it was accepted with is exempt, unless
  // it is a follower's, which many callers share.
  std::uint64_t hash = 0;
  std::memcpy(&hash, digest.data(), sizeof hash);
  const bool is_in_use =
      std::exchange(info.accepted_token, std::nullopt) == hash && !info.is_from_peer;
  if (!is_in_use &&
      !guesses_.allows(ClientAddress::of(info.peer, request), hash, found != nullptr, info.began))
    return Caller{.is_limited = true};
  if (found == nullptr) return Caller();
  info.accepted_token = hash;
  return found->caller;
}

Result<> check_role(const Caller& caller, Role needed, const http::Request& request) {
  if (caller.role >= needed) return {};
  if (caller.is_limited) {
    return Error{
        ErrorCode::kRateLimited,
        fmt::format("too many wrong tokens have come from this address; try again in {} seconds",
                    kGuessInterval.count())};
  }
  if (caller.role != Role::kOpen) {
    return Error{ErrorCode::kForbidden,
                 fmt::format("this needs the role {}, and the token {} has the role {}",
                             role_name(needed), excerpt(caller.name), role_name(caller.role))};
  }
  return Error{ErrorCode::kUnauthorized,
               bearer_of(request) ? "the token is not one of this server's"
                                  : "this needs a token, sent as `Authorization: Bearer SECRET`"};
}

}  // namespace orderbase::api
