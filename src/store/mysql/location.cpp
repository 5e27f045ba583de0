#include "store/mysql/location.h"

#include <boost/url/parse.hpp>
#include <fmt/core.h>

#include "base/text.h"
#include "net/address.h"

namespace orderbase::mysql {
namespace {

constexpr std::size_t kMaxSchemaNameBytes = 40;
// Some servers fold the case of names, and others do not.
constexpr std::string_view kNameCharacters = "abcdefghijklmnopqrstuvwxyz0123456789_-";

Result<> read_option(const std::string& key, const std::string& value, std::string_view param,
                     Location& location) {
  if (key == "socket") {
    location.endpoint.socket = value;
  } else if (key == "tls") {
    if (value != "off" && value != "required" && value != "verify")
      return invalid_parameter(param, "must have off, required or verify for tls");
    location.login.tls =
        value == "off" ? Tls::kOff : (value == "verify" ? Tls::kVerified : Tls::kRequired);
  } else if (key == "tls_ca" || key == "tls_cert" || key == "tls_key") {
    (key == "tls_ca" ? location.login.tls_ca
                     : (key == "tls_cert" ? location.login.tls_cert : location.login.tls_key)) =
        value;
  } else if (key == "accept_loss") {
    if (value != "true" && value != "false")
      return invalid_parameter(param, "must have true or false for accept_loss");
    location.login.accepts_loss = value == "true";
  } else if (key == "timeout") {
    const Timestamp seconds = parse_duration(value).value_or(0) / 1000;
    if (seconds < 3 || seconds > 3600)
      return invalid_parameter(param, "must have a timeout from 3s to 1h");
    location.timeout = std::chrono::seconds(seconds);
  } else {
    return invalid_parameter(
        param, "takes the options socket, tls, tls_ca, tls_cert, tls_key, accept_loss and timeout");
  }
  return {};
}

}  // namespace

bool is_schema_name(std::string_view name) {
  return !name.empty() && name.size() <= kMaxSchemaNameBytes &&
         name.find_first_not_of(kNameCharacters) == std::string_view::npos;
}

std::string Endpoint::address() const {
  if (!socket.empty()) return fmt::format("{}/{}", socket, name);
  return host.find(':') == std::string::npos ? fmt::format("{}:{}/{}", host, port, name)
                                             : fmt::format("[{}]:{}/{}", host, port, name);
}

Tls Location::tls() const {
  if (login.tls != Tls::kUnlessLocal) return login.tls;
  const bool is_local =
      !endpoint.socket.empty() || net::Address{.host = endpoint.host}.is_loopback();
  return is_local ? Tls::kOff : Tls::kVerified;
}

Result<Location> Location::parse(std::string_view url, std::string_view param) {
  const auto parts = boost::urls::parse_uri(url);
  if (!url.starts_with("mysql://") && !url.starts_with("mariadb://"))
    return invalid_parameter(param, "must be a URL such as mysql://user:password@host:3306/name");
  if (!parts || parts->has_fragment()) {
    return invalid_parameter(
        param,
        "is not a valid URL. It names one server, and a password has @ as %40, "
        "/ as %2F, ? as %3F, # as %23 and % as %25");
  }
  Location location{.endpoint = {.host = parts->host_address()},
                    .login = {parts->user(), parts->password()}};
  if (parts->has_port()) location.endpoint.port = parse_unsigned(parts->port()).value_or(0);
  if (location.endpoint.port == 0 || location.endpoint.port > UINT16_MAX)
    return invalid_parameter(param, "must have a port from 1 to 65535");
  const std::string path = parts->path();
  location.endpoint.name = path.substr(std::min<std::size_t>(path.size(), 1));
  if (!is_schema_name(location.endpoint.name)) {
    return invalid_parameter(
        param, fmt::format("must end in a name of up to {} lower-case letters, digits, _ and -",
                           kMaxSchemaNameBytes));
  }
  for (const auto option : parts->params())
    TRY(read_option(option.key, option.value, param, location));

  const bool names_tls_files =
      !(location.login.tls_ca + location.login.tls_cert + location.login.tls_key).empty();
  if (names_tls_files && !parts->params().contains("tls")) location.login.tls = Tls::kVerified;
  if (!location.login.tls_ca.empty() && location.login.tls == Tls::kRequired)
    return invalid_parameter(param, "has a tls_ca, which only tls=verify uses");
  if (location.endpoint.host.empty() && location.endpoint.socket.empty())
    return invalid_parameter(param,
                             "must name a host, or a socket as in ?socket=/run/mysqld/mysqld.sock");
  return location;
}

}  // namespace orderbase::mysql
