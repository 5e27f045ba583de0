#include "store/mongodb/location.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <mutex>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "net/address.h"

namespace orderbase::mongodb {
namespace {

// The driver reports an option that it does not know only to its log.
thread_local std::string last_driver_warning;

// The driver initialises itself before main(), in every command. It would keep counters in a file
// in /dev/shm, which a killed process leaves behind.
[[gnu::constructor(101)]] void keep_driver_out_of_shared_memory() {
  setenv("MONGOC_DISABLE_SHM", "1", /*overwrite=*/0);  // NOLINT(*-mt-unsafe): there is one thread
}

void start_driver() {
  static std::once_flag started;
  std::call_once(started, [] {
    mongoc_log_set_handler(
        [](mongoc_log_level_t level, const char* /*domain*/, const char* message, void* /*own*/) {
          if (level == MONGOC_LOG_LEVEL_WARNING) last_driver_warning = message;
        },
        nullptr);
    mongoc_init();
  });
}

bool is_database_name(std::string_view name) {
  constexpr std::size_t kMaxBytes = 63;
  const auto belongs = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return name.size() <= kMaxBytes && std::ranges::all_of(name, belongs) && name != "admin" &&
         name != "config" && name != "local";
}

Result<> check_guarantees(const mongoc_uri_t* uri, std::string_view param) {
  const mongoc_write_concern_t* concern = mongoc_uri_get_write_concern(uri);
  if ((mongoc_write_concern_get_w(concern) != MONGOC_WRITE_CONCERN_W_DEFAULT &&
       !mongoc_write_concern_get_wmajority(concern)) ||
      !mongoc_uri_get_option_as_bool(uri, MONGOC_URI_JOURNAL, true)) {
    return invalid_parameter(param,
                             "must leave out w and journal: every write waits for the disks of a "
                             "majority");
  }
  if (mongoc_read_prefs_get_mode(mongoc_uri_get_read_prefs_t(uri)) != MONGOC_READ_PRIMARY ||
      !mongoc_read_concern_is_default(mongoc_uri_get_read_concern(uri))) {
    return invalid_parameter(param,
                             "must leave out readPreference and readConcernLevel: every read has "
                             "to see the acknowledged writes");
  }
  return {};
}

std::string hosts_of(const mongoc_uri_t* uri) {
  if (const char* name = mongoc_uri_get_srv_hostname(uri)) return name;
  std::vector<std::string_view> hosts;
  for (const auto* host = mongoc_uri_get_hosts(uri); host != nullptr; host = host->next)
    hosts.emplace_back(host->host_and_port);
  return fmt::to_string(fmt::join(hosts, ","));
}

void set_default(mongoc_uri_t* uri, const char* option, int value) {
  if (!mongoc_uri_has_option(uri, option)) mongoc_uri_set_option_as_int32(uri, option, value);
}

// Turns TLS on unless the URL decides it or every host is local. Returns true in the last case.
bool choose_tls(mongoc_uri_t* uri) {
  if (mongoc_uri_get_tls(uri) || mongoc_uri_has_option(uri, MONGOC_URI_TLS)) return false;
  for (const auto* host = mongoc_uri_get_hosts(uri); host != nullptr; host = host->next) {
    if (is_local(host->host_and_port)) continue;
    mongoc_uri_set_option_as_bool(uri, MONGOC_URI_TLS, true);
    return false;
  }
  return true;
}

}  // namespace

bool is_local(std::string_view host_and_port) {
  if (host_and_port.ends_with(".sock") && host_and_port.find('/') != std::string_view::npos)
    return true;
  const Result<net::Address> address = net::Address::parse(host_and_port, "host");
  return address && address->is_loopback();
}

Result<Location> Location::parse(const std::string& url, std::string_view param,
                                 const Timeouts& timeouts) {
  start_driver();
  last_driver_warning.clear();
  const std::shared_ptr<mongoc_uri_t> uri(mongoc_uri_new_with_error(url.c_str(), nullptr),
                                          mongoc_uri_destroy);
  // The driver's message is not shown, because it may quote part of the password. A second @ is
  // refused, because part of the password would be taken for a host.
  if (!uri || std::ranges::count(url.substr(0, url.find('?')), '@') > 1) {
    return invalid_parameter(param,
                             "must be a URL such as mongodb://user:password@host:27017/name, with "
                             "valid options, and with @ : / ? % in the password percent-encoded");
  }
  if (constexpr std::string_view kUnknown = "Unsupported URI option ";
      last_driver_warning.starts_with(kUnknown)) {
    return invalid_parameter(
        param, "has the unknown option " + last_driver_warning.substr(kUnknown.size()));
  }
  TRY(check_guarantees(uri.get(), param));
  const char* given_name = mongoc_uri_get_database(uri.get());
  const std::string name = given_name == nullptr || *given_name == '\0' ? "orderbase" : given_name;
  if (!is_database_name(name)) {
    return invalid_parameter(
        param, "must name a database of its own, in up to 63 letters, digits, _ and -");
  }
  set_default(uri.get(), MONGOC_URI_SERVERSELECTIONTIMEOUTMS, timeouts.selection_ms);
  set_default(uri.get(), MONGOC_URI_CONNECTTIMEOUTMS, timeouts.selection_ms);
  set_default(uri.get(), MONGOC_URI_SOCKETTIMEOUTMS, timeouts.socket_ms);
  set_default(uri.get(), MONGOC_URI_HEARTBEATFREQUENCYMS, timeouts.heartbeat_ms);
  // With a single host the driver would connect directly, and not follow a new primary.
  if (!mongoc_uri_has_option(uri.get(), MONGOC_URI_DIRECTCONNECTION))
    mongoc_uri_set_option_as_bool(uri.get(), MONGOC_URI_DIRECTCONNECTION, false);
  if (mongoc_uri_get_appname(uri.get()) == nullptr) mongoc_uri_set_appname(uri.get(), "orderbase");
  return Location{uri, name, as_utf8(hosts_of(uri.get())) + "/" + name, choose_tls(uri.get())};
}

}  // namespace orderbase::mongodb
