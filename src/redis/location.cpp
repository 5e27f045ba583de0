#include "redis/location.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <boost/url/pct_string_view.hpp>

#include "base/text.h"
#include "net/target.h"

namespace orderbase::redis {
namespace {

constexpr std::string_view kPrefixCharacters =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.:";

// Removes the text up to a separator, and the separator, from the start of `rest`.
std::string_view take_until(std::string_view& rest, std::string_view separator) {
  const std::string_view taken = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(rest.size(), taken.size() + separator.size()));
  return taken;
}

// Boost.URL cannot parse a list of hosts, so it only decodes the parts.
class Parser {
 public:
  explicit Parser(std::string_view param) : param_(param) {}

  Result<Location> parse(std::string_view rest) && {
    const std::string_view scheme = take_until(rest, "://");
    const bool is_secure = scheme.starts_with("rediss");
    const std::string_view shape =
        scheme.substr(std::min<std::size_t>(scheme.size(), is_secure ? 6 : 5));
    has_sentinels_ = shape == "+sentinel" || shape == "-sentinel";
    if (!scheme.starts_with("redis") || !(has_sentinels_ || shape.empty() || shape == "+cluster"))
      return invalid("must start with redis://, rediss:// or redis+sentinel://");
    if (const std::size_t at = rest.rfind('@'); at != std::string_view::npos) {
      TRY(read_login(rest.substr(0, at)));
      rest.remove_prefix(at + 1);
    }
    const std::string_view hosts = rest.substr(0, rest.find_first_of("/?"));
    TRY(read_hosts(hosts));
    rest.remove_prefix(hosts.size());
    const auto target = net::Target::parse((rest.starts_with('/') ? "" : "/") + std::string(rest));
    if (!target) return broken_escape();
    TRY(read_path(target->segments));
    for (const net::Parameter& option : target->parameters) TRY(read_option(option));
    TRY(choose_tls(is_secure));
    return std::move(location_);
  }

 private:
  Error invalid(std::string_view problem) const { return invalid_parameter(param_, problem); }
  Error broken_escape() const { return invalid("has a % that starts no escape; write it as %25"); }

  Result<std::string> decoded(std::string_view text) const {
    const auto escaped = boost::urls::make_pct_string_view(text);
    if (!escaped) return broken_escape();
    return escaped->decode();
  }

  // As for redis-cli, a single word is the password.
  Result<> read_login(std::string_view text) {
    if (text.find(':') != std::string_view::npos)
      location_.login.user = TRY(decoded(take_until(text, ":")));
    location_.login.password = TRY(decoded(text));
    return {};
  }

  Result<> read_hosts(std::string_view hosts) {
    do {
      std::string host(take_until(hosts, ","));
      if (host.ends_with(']') || host.find(':') == std::string::npos)
        host += has_sentinels_ ? ":26379" : ":6379";
      const Result<Address> address = Address::parse(host, param_);
      if (!address || address->port == 0) {
        return invalid(
            "must list hosts as HOST or HOST:PORT, with commas between. After them, write "
            "an @ as %40");
      }
      location_.addresses.push_back(*address);
    } while (!hosts.empty());
    return {};
  }

  Result<> read_path(std::vector<std::string> segments) {
    std::erase(segments, "");
    if (has_sentinels_) {
      if (segments.empty())
        return invalid("must name the primary, as in redis+sentinel://HOST:26379/mymaster");
      location_.primary_name = segments.front();
      segments.erase(segments.begin());
    }
    const auto database = segments.empty() ? 0 : parse_unsigned(segments.front());
    if (!database || segments.size() > 1)
      return invalid("may end only in the number of a database");
    location_.login.database = *database;
    return {};
  }

  Result<> read_option(const net::Parameter& option) {
    if (option.name == "prefix") {
      if (option.value.empty() ||
          option.value.find_first_not_of(kPrefixCharacters) != std::string::npos)
        return invalid("must have a prefix of letters, digits and _ - . :");
      location_.prefix = option.value;
    } else if (option.name == "accept_loss") {
      if (option.value != "true" && option.value != "false")
        return invalid("must have true or false for accept_loss");
      location_.accepts_loss = option.value == "true";
    } else if (option.name == "tls") {
      if (option.value != "off" && option.value != "required" && option.value != "verify")
        return invalid("must have off, required or verify for tls");
      tls_mode_ = option.value;
    } else if (option.name == "tls_ca") {
      tls_.ca_file = option.value;
    } else if (option.name == "tls_cert") {
      tls_.certificate = option.value;
    } else if (option.name == "tls_key") {
      tls_.key = option.value;
    } else if (has_sentinels_ && option.name == "sentinel_user") {
      location_.sentinel_login.user = option.value;
    } else if (has_sentinels_ && option.name == "sentinel_password") {
      location_.sentinel_login.password = option.value;
    } else {
      return invalid(
          "takes the options prefix, accept_loss, tls, tls_ca, tls_cert and tls_key and, with "
          "sentinels, sentinel_user and sentinel_password");
    }
    return {};
  }

  Result<> choose_tls(bool has_secure_scheme) {
    if (tls_.certificate.empty() && !tls_.key.empty())
      return invalid("has a tls_key without a tls_cert");
    if (tls_.key.empty()) tls_.key = tls_.certificate;
    const bool implies_tls =
        has_secure_scheme || !tls_.ca_file.empty() || !tls_.certificate.empty();
    Login& login = location_.login;
    if (tls_mode_ == "off") {
      if (implies_tls) return invalid("has tls=off, so it cannot have rediss:// or a certificate");
      login.tls = Tls::kOff;
    } else if (implies_tls || !tls_mode_.empty()) {
      tls_.verifies = tls_mode_ != "required";
      if (!tls_.verifies && !tls_.ca_file.empty())
        return invalid("has a tls_ca, which only tls=verify uses");
      const Result<net::TlsContext::Shared> context = net::TlsContext::for_client_with(tls_);
      if (!context) return invalid("names a bad file: " + context.error().message);
      login.tls = Tls::kOn;
      login.tls_context = *context;
    }
    location_.sentinel_login.tls = login.tls;
    location_.sentinel_login.tls_context = login.tls_context;
    return {};
  }

  std::string_view param_;
  bool has_sentinels_ = false;
  std::string tls_mode_;
  net::TlsClientOptions tls_{.ca_setting = kCaSetting};
  Location location_;
};

}  // namespace

Result<Location> Location::parse(std::string_view url, std::string_view param) {
  return Parser(param).parse(url);
}

}  // namespace orderbase::redis
