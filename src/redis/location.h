#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "net/address.h"
#include "net/tls.h"

namespace orderbase::redis {

using net::Address;

inline constexpr std::string_view kCaSetting = "tls_ca in the URL";  // for messages

enum class Tls : std::uint8_t { kUnlessLoopback, kOff, kOn };

// The TLS settings, credentials and database of a connection.
struct Login {
  Tls tls = Tls::kUnlessLoopback;
  net::TlsContext::Shared tls_context;  // null to trust the system's authorities
  std::string user;
  std::string password;
  std::uint64_t database = 0;
};

// A parsed Redis URL.
struct Location {
  std::vector<Address> addresses;  // the server, some cluster nodes, or the sentinels
  std::string primary_name;        // the sentinels' name for it; empty without them
  Login login;
  Login sentinel_login;
  std::string prefix = "orderbase";  // every key starts with it
  bool accepts_loss = false;         // allows servers that may evict keys

  // Reads redis://user:password@host:port,host:port/database?prefix=NAME, or redis+sentinel:// with
  // the primary's name before the database. It loads the certificates that the URL names. Errors
  // name `param`, and quote no password.
  static Result<Location> parse(std::string_view url, std::string_view param);
};

}  // namespace orderbase::redis
