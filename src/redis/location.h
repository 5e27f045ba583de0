#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "http/address.h"

namespace orderbase::redis {

using http::Address;

// What a connection says before its first command.
struct Login {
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

  // Reads redis://user:password@host:port,host:port/database?prefix=NAME, or redis+sentinel:// with
  // the primary's name before the database. Errors name `param`, and quote nothing of the URL.
  static Result<Location> parse(std::string_view url, std::string_view param);
};

}  // namespace orderbase::redis
