#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace orderbase::mysql {

enum class Tls : std::uint8_t { kUnlessLocal, kOff, kRequired, kVerified };

// Where one of a store's databases is.
struct Site {
  std::string host;
  std::uint64_t port = 3306;
  std::string socket;  // in place of those two
  std::string name;    // of its catalog's schema, and the start of its shards'

  // "db1:3306/shop"
  std::string address() const;
};

bool is_schema_name(std::string_view name);

struct Login {
  std::string user;
  std::string password;
  Tls tls = Tls::kUnlessLocal;
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
  bool accepts_loss = false;  // of acknowledged writes, in a crash

  auto operator<=>(const Login&) const = default;
};

struct Location {
  Site site;
  Login login;
  std::chrono::seconds timeout{5};  // a server that is silent for longer counts as down

  // Never kUnlessLocal. It depends on the site, because a login also serves for databases that are
  // added later.
  Tls tls() const;

  // Reads mysql://user:password@host:port/name?option=value. Errors name `param`, and never quote
  // the password.
  static Result<Location> parse(std::string_view url, std::string_view param);
};

}  // namespace orderbase::mysql
