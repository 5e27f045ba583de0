#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

// The net folder holds what HTTP, Redis and the databases share: addresses, URL paths and TLS. It
// has no threads and stores nothing.
namespace orderbase::net {

// A host and a port. Errors name `param`.
struct Address {
  std::string host;  // a name or an IP address, without brackets
  std::uint16_t port = 0;
  bool is_secure = false;  // uses TLS

  // Reads "127.0.0.1:7400", "localhost:7400" or "[::1]:7400".
  static Result<Address> parse(std::string_view text, std::string_view param);
  // Reads "http://127.0.0.1:7400", or https. The scheme and the port may be left out.
  static Result<Address> parse_url(std::string_view url, std::string_view param);

  // True for "localhost", 127.0.0.0/8 and ::1. No name is looked up.
  bool is_loopback() const;
  // True for 0.0.0.0 and ::, with which a server listens on every address.
  bool is_wildcard() const;

  std::string to_string() const;
  std::string url() const { return (is_secure ? "https://" : "http://") + to_string(); }
};

}  // namespace orderbase::net
