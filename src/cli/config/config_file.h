#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "cli/config/settings.h"
#include "orders/lifecycle.h"

namespace orderbase::cli {

struct ConfigFile {
  std::map<std::string, RawSetting, std::less<>> settings;
  Lifecycle lifecycle;
  std::vector<api::Token> tokens;
  std::vector<kafka::Property> kafka_properties;
};

// Reads a TOML file with any of `settings`, [lifecycle], [librdkafka] and [[tokens]]. An unknown
// key or a wrong type is an error that names the key and its line.
Result<ConfigFile> read_config_file(const std::filesystem::path& path,
                                    std::span<const Setting> settings);

}  // namespace orderbase::cli
