#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

#include "api/guess_limit.h"
#include "api/token.h"
#include "base/result.h"
#include "http/message.h"

namespace orderbase::api {

struct Caller {
  std::string name;  // of its token; empty without one
  Role role = Role::kOpen;
  bool is_limited = false;  // it has tried too many wrong tokens, so this one does not count
};

// The tokens that a server accepts, of which it keeps only digests. Safe from any thread.
class Gate {
 public:
  explicit Gate(const std::vector<Token>& tokens) { replace(tokens); }

  void replace(const std::vector<Token>& tokens);
  bool has_tokens() const;

  // A caller without a known token has Role::kOpen. With no tokens set everyone is an admin, and
  // the error is for a request that another site's page has made.
  Result<Caller> identify(const http::Request& request, http::Visit& visit) const;

 private:
  using Digest = std::array<std::uint8_t, 32>;
  struct Holder {
    Digest digest;
    Caller caller;
    bool is_guessable;
  };

  static Digest digest_of(std::string_view secret);

  mutable std::shared_mutex mutex_;
  std::vector<Holder> holders_;
  mutable GuessLimit guesses_;
};

// kUnauthorized, kRateLimited or kForbidden, unless the caller has that role or a higher one.
Result<> check_role(const Caller& caller, Role needed, const http::Request& request);

}  // namespace orderbase::api
