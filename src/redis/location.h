#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "http/address.h"
#include "http/tls.h"

namespace orderbase::redis {

using http::Address;

inline constexpr std::string_view kAuthoritiesOption = "tls_ca in the URL";  // for messages

enum class Tls : std::uint8_t { kUnlessLoopback, kOff, kOn };

// What a connection does before its first command.
struct Login {
  Tls tls = Tls::kUnlessLoopback;
  http::TlsContext::Shared tls_context;  // null to trust the system's authorities
  std::string user;
  std::string password;
  std::uint64_t database = 0;
};

// Where Redis is, and how to get in.
struct Location {
  std::vector<Address> addresses;  // of the server, of some nodes of a cluster, or of the sentinels
  std::string primary_name;        // as the sentinels know it; empty without them
  Login login;
  Login sentinel_login;
  std::string prefix = "orderbase";  // of every key
  bool accepts_loss = false;         // of data, through a server's settings

  // Reads redis://user:password@host:port,host:port/database?prefix=NAME, or redis+sentinel:// with
  // the primary's name before the database. It loads the certificates that the URL names. Errors
  // name `param`, and quote no password.
  static Result<Location> parse(std::string_view url, std::string_view param);
};

}  // namespace orderbase::redis
