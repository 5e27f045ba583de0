#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/access/token.h"
#include "base/log.h"
#include "base/result.h"
#include "base/time.h"
#include "cli/config/flags.h"
#include "cli/config/memory_plan.h"
#include "kafka/connector.h"
#include "orders/lifecycle.h"
#include "store/maintenance.h"

// This folder turns flags, environment variables and the configuration file into Settings. The main
// thread calls it at the start, and again on SIGHUP in a server. It writes nothing.
namespace orderbase::cli {

// The token has no flag, because other users can see a process's arguments.
inline constexpr const char* kTokenVariable = "ORDERBASE_TOKEN";

inline constexpr std::string_view kMustBeDatabaseUrl =
    "must be a URL such as mysql://user:password@host:3306/name or mongodb://host/name";

// Where a setting came from, in rising order of precedence.
enum class Origin : std::uint8_t { kDefault, kFile, kEnvironment, kFlag };

// A setting's text, before it is checked.
struct RawSetting {
  std::string text;
  Origin origin = Origin::kDefault;
  std::string source;            // for messages: "--data", "ORDERBASE_DATA", "shop.toml:3: data"
  std::filesystem::path base{};  // the base of a relative path; empty for the working folder
};

struct Settings {
  std::filesystem::path data;
  Origin data_origin = Origin::kDefault;
  std::vector<std::string> servers;  // URLs; at least one
  Origin server_origin = Origin::kDefault;
  std::vector<std::string> store_urls;  // checked by the command that connects
  std::string store_source;
  Origin store_origin = Origin::kDefault;
  std::optional<std::size_t> shards;
  RawSetting log;  // checked by the command that connects
  std::string listen;
  RawSetting advertise;            // a whole URL, or empty
  std::vector<api::Token> tokens;  // from the file; credentials.h combines these three
  std::string token;
  RawSetting token_file;
  std::filesystem::path tls_certificate;  // these three may be empty
  std::filesystem::path tls_key;
  std::filesystem::path tls_authorities;
  LogFormat log_format = LogFormat::kText;
  Timestamp slow_request_ms = 0;
  MemoryPlan memory;
  TimeZone timezone;
  Origin timezone_origin = Origin::kDefault;
  Lifecycle lifecycle;
  RawSetting redis;                              // checked by the command that connects
  std::optional<std::string> counter_retention;  // already checked; empty keeps the stored one
  bool has_backoffice = true;
  std::optional<Timestamp> backoffice_window;  // these two are in milliseconds
  Timestamp backoffice_deadline = 0;
  std::optional<Timestamp> feed_retention;  // in milliseconds
  VerifySchedule verifying;
  kafka::Options kafka;
};

// A row of the table in setting_table.cpp.
struct Setting {
  std::string_view name;
  std::string_view value;  // as the help shows it; empty for a switch
  std::string_view default_text;
  std::string_view help;
  Result<> (*apply)(const RawSetting&, Settings&);
  bool is_list = false;  // its values are separated by spaces

  std::string flag() const { return "--" + std::string(name); }
};

// The settings that a command takes. Naming `server` adds the settings for reaching a server, and
// naming `listen` adds those that every server has.
struct SettingNames : std::vector<std::string_view> {
  SettingNames(std::initializer_list<std::string_view> names = {});
};

// Returns the settings in the order in which they are applied.
std::span<const Setting> all_settings();
// A setting of that name must exist.
const Setting& setting_named(std::string_view name);

// Takes each setting from its flag, else from ORDERBASE_<NAME>, else from the configuration file.
// An error names the place that the value came from.
Result<Settings> load_settings(const Arguments& arguments);

}  // namespace orderbase::cli
