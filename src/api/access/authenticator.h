#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

#include "api/access/guess_limit.h"
#include "api/access/token.h"
#include "base/result.h"
#include "http/message.h"

// This folder decides who a caller is and what it may do. The I/O threads call it for every
// request, and the main thread replaces the tokens on SIGHUP. All its state is in memory: a crash
// loses only the counts of wrong tokens.
namespace orderbase::api {

struct Caller {
  std::string name;  // the name of its token; empty without one
  Role role = Role::kOpen;
  bool is_limited = false;  // too many wrong tokens were tried, so this one was ignored
};

// Checks a request's token against those that the server accepts, of which it keeps only SHA-256
// digests. Safe from any thread.
class Authenticator {
 public:
  // `peer_secret` is the other replicas' token, or empty. It is an admin's, is never replaced, and
  // does not count for has_tokens().
  explicit Authenticator(const std::vector<Token>& tokens, std::string_view peer_secret = {});

  void replace(const std::vector<Token>& tokens);
  bool has_tokens() const;

  // A caller without a known token gets Role::kOpen. On a server without tokens every caller is an
  // admin, and the only error is for a cross-site request from a browser.
  Result<Caller> identify(const http::Request& request, http::RequestInfo& info) const;

 private:
  using Digest = std::array<std::uint8_t, 32>;
  struct KnownToken {
    Digest digest;
    Caller caller;
    bool is_guessable;
  };

  static Digest digest_of(std::string_view secret);
  bool is_peers(const Digest& digest) const;

  std::optional<Digest> peer_;
  mutable std::shared_mutex mutex_;
  std::vector<KnownToken> known_;
  mutable GuessLimit guesses_;
};

// Returns kUnauthorized, kRateLimited or kForbidden unless the caller has at least the role
// `needed`.
Result<> check_role(const Caller& caller, Role needed, const http::Request& request);

}  // namespace orderbase::api
