#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace orderbase::mysql {

enum class Tls : std::uint8_t { kUnlessLocal, kOff, kRequired, kVerified };

// The address of one of the store's databases.
struct Endpoint {
  std::string host;
  std::uint64_t port = 3306;
  std::string socket;  // if set, replaces the host and port
  std::string name;    // the catalog's schema, and the prefix of the shards' schemas

  // Returns a text such as "db1:3306/shop".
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
  bool accepts_loss = false;  // allows settings that can lose acknowledged writes in a crash

  auto operator<=>(const Login&) const = default;
};

struct Location {
  Endpoint endpoint;
  Login login;
  std::chrono::seconds timeout{5};  // a server that is silent for longer counts as down

  // Resolves kUnlessLocal for this endpoint. That is not done while parsing, because a login is
  // also used for databases that are added later.
  Tls tls() const;

  // Reads mysql://user:password@host:port/name?option=value. Errors name `param`, and never quote
  // the password.
  static Result<Location> parse(std::string_view url, std::string_view param);
};

}  // namespace orderbase::mysql
