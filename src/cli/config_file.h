#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "cli/settings.h"
#include "orders/lifecycle.h"

namespace orderbase::cli {

struct ConfigFile {
  std::map<std::string, GivenSetting, std::less<>> settings;
  Lifecycle lifecycle;
  std::vector<api::Token> tokens;
  std::vector<kafka::Property> kafka_properties;
};

// Reads TOML: a value for any of `settings`, [lifecycle], [librdkafka] and [[tokens]]. An unknown
// key or a wrong type is an error that names the key and its line.
Result<ConfigFile> read_config_file(const std::filesystem::path& path,
                                    std::span<const Setting> settings);

}  // namespace orderbase::cli
