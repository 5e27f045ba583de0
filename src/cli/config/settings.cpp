#include "cli/config/settings.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "cli/config/config_file.h"

namespace orderbase::cli {
namespace {

// An empty variable counts as unset.
std::optional<RawSetting> from_flag_or_environment(std::string_view name,
                                                   const Arguments& arguments) {
  const std::string flag = "--" + std::string(name);
  if (arguments.has(flag))
    return RawSetting{fmt::to_string(fmt::join(arguments.all(flag), " ")), Origin::kFlag, flag};
  std::string variable = "ORDERBASE_" + boost::to_upper_copy(std::string(name));
  std::ranges::replace(variable, '-', '_');
  const char* text = std::getenv(variable.c_str());  // NOLINT(*-mt-unsafe): nothing sets any
  if (text == nullptr || *text == '\0') return std::nullopt;
  return RawSetting{text, Origin::kEnvironment, variable};
}

Result<ConfigFile> load_config_file(const Arguments& arguments) {
  const std::optional<RawSetting> path = from_flag_or_environment("config", arguments);
  if (!path) return ConfigFile();
  return read_config_file(path->text, all_settings());
}

RawSetting resolve_setting(const Setting& setting, const Arguments& arguments,
                           const ConfigFile& file) {
  if (auto given = from_flag_or_environment(setting.name, arguments)) return *std::move(given);
  if (const auto found = file.settings.find(setting.name); found != file.settings.end()) {
    return found->second;
  }
  return {std::string(setting.default_text), Origin::kDefault, setting.flag()};
}

}  // namespace

SettingNames::SettingNames(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    push_back(name);
    if (name == "server") insert(end(), {"token-file", "tls-ca"});
    if (name == "listen") insert(end(), {"tls-cert", "tls-key", "log-format", "slow-request"});
  }
}

const Setting& setting_named(std::string_view name) {
  return *std::ranges::find(all_settings(), name, &Setting::name);
}

Result<Settings> load_settings(const Arguments& arguments) {
  const ConfigFile file = TRY(load_config_file(arguments));
  Settings settings{.tokens = file.tokens, .lifecycle = file.lifecycle};
  settings.kafka.cluster.properties = file.kafka_properties;
  if (const char* token = std::getenv(kTokenVariable))
    settings.token = token;  // NOLINT(*-mt-unsafe)
  for (const Setting& setting : all_settings()) {
    TRY(setting.apply(resolve_setting(setting, arguments, file), settings));
  }
  return settings;
}

}  // namespace orderbase::cli
