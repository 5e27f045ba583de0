#include "net/address.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <limits>
#include <optional>

#include <arpa/inet.h>
#include <strings.h>

#include "base/text.h"

namespace orderbase::net {
namespace {

constexpr std::string_view kScheme = "http://";
constexpr std::string_view kSecureScheme = "https://";
constexpr std::uint16_t kDefaultPort = 80;
constexpr std::uint16_t kDefaultSecurePort = 443;

std::optional<std::string_view> parse_host(std::string_view text) {
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  if (bracketed) text = text.substr(1, text.size() - 2);
  const auto belongs = [&](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_' || (bracketed && c == ':');
  };
  if (text.empty() || !std::ranges::all_of(text, belongs)) return std::nullopt;
  return text;
}

std::optional<Address> parse_authority(std::string_view text, std::optional<std::uint64_t> port) {
  const std::size_t colon = text.rfind(':');
  if (colon != std::string_view::npos && !text.ends_with(']')) {
    port = parse_unsigned(text.substr(colon + 1));
    text = text.substr(0, colon);
  }
  const auto host = parse_host(text);
  if (!host || !port || *port > std::numeric_limits<std::uint16_t>::max()) return std::nullopt;
  return Address{std::string(*host), static_cast<std::uint16_t>(*port)};
}

}  // namespace

Result<Address> Address::parse(std::string_view text, std::string_view param) {
  if (auto address = parse_authority(text, std::nullopt)) return *std::move(address);
  return invalid_parameter(param, "must look like 127.0.0.1:7400, not " + excerpt(text));
}

Result<Address> Address::parse_url(std::string_view url, std::string_view param) {
  std::string_view authority = url;
  const bool is_secure = authority.starts_with(kSecureScheme);
  if (is_secure) authority.remove_prefix(kSecureScheme.size());
  if (!is_secure && authority.starts_with(kScheme)) authority.remove_prefix(kScheme.size());
  if (authority.ends_with('/')) authority.remove_suffix(1);
  if (auto address = parse_authority(authority, is_secure ? kDefaultSecurePort : kDefaultPort)) {
    address->is_secure = is_secure;
    return *std::move(address);
  }
  if (url.find('@') != std::string_view::npos)
    return invalid_parameter(param,
                             "must look like http://127.0.0.1:7400, without a user or password");
  return invalid_parameter(param, "must look like http://127.0.0.1:7400, not " + excerpt(url));
}

bool Address::is_loopback() const {
  std::array<std::uint8_t, 4> v4{};
  if (inet_pton(AF_INET, host.c_str(), v4.data()) == 1) return v4[0] == IN_LOOPBACKNET;
  in6_addr v6{};
  if (inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return strcasecmp(host.c_str(), "localhost") == 0;
}

bool Address::is_wildcard() const {
  in_addr v4{};
  if (inet_aton(host.c_str(), &v4) != 0) return v4.s_addr == INADDR_ANY;
  in6_addr v6{};
  return inet_pton(AF_INET6, host.c_str(), &v6) == 1 && IN6_IS_ADDR_UNSPECIFIED(&v6);
}

std::string Address::to_string() const {
  const bool is_v6 = host.find(':') != std::string::npos;
  return (is_v6 ? '[' + host + ']' : host) + ':' + std::to_string(port);
}

}  // namespace orderbase::net
