#include "cli/config/config_file.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <optional>
#include <system_error>
#include <vector>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "base/text.h"
#include "cli/config/credentials.h"

namespace orderbase::cli {
namespace {

using Names = std::vector<std::string>;

// A TOML value with its dotted key. `node` is null if the table lacks the key.
struct Entry {
  const toml::node* node;
  std::string key;
  toml::source_region place;

  std::string source() const {
    return fmt::format("{}:{}: {}", *place.path, place.begin.line, key);
  }
  Error fault(std::string_view problem) const { return invalid_parameter(source(), problem); }

  // This entry must be a table.
  Entry member(std::string_view name) const {
    const toml::node* found = node->as_table()->get(name);
    return {found, key.empty() ? std::string(name) : fmt::format("{}.{}", key, name),
            found != nullptr ? found->source() : place};
  }
};

Result<std::string> read_string(const Entry& entry) {
  if (entry.node == nullptr) return entry.fault("is missing");
  if (!entry.node->is_string()) return entry.fault("must be a string, in quotes");
  return entry.node->as_string()->get();
}

Result<Names> read_strings(const Entry& entry) {
  if (entry.node == nullptr) return entry.fault("is missing");
  const toml::array* array = entry.node->as_array();
  if (array == nullptr || !(array->empty() || array->is_homogeneous(toml::node_type::string))) {
    return entry.fault(R"(must be a list of strings, such as ["paid"])");
  }
  Names strings;
  for (const toml::node& element : *array) strings.push_back(element.as_string()->get());
  return strings;
}

Result<std::string> read_setting(const Entry& entry, const Setting& setting) {
  if (const auto choice = entry.node->value_exact<bool>(); choice && setting.value.empty())
    return fmt::to_string(*choice);
  if (const auto number = entry.node->value_exact<std::int64_t>(); number && setting.value == "N")
    return fmt::to_string(*number);
  if (!setting.is_list || entry.node->is_string()) return read_string(entry);
  const Names words = TRY(read_strings(entry));
  return fmt::to_string(fmt::join(words, " "));
}

// Returns a table's keys in the order of the file.
Result<Names> read_keys(const Entry& entry) {
  if (entry.node == nullptr) return entry.fault("is missing");
  if (!entry.node->is_table()) return entry.fault("must be a table");
  Names keys;
  for (const auto& [key, value] : *entry.node->as_table()) keys.emplace_back(key.str());
  std::ranges::sort(keys, std::less<>(),
                    [&](const std::string& key) { return entry.member(key).place.begin; });
  return keys;
}

Result<> check_keys(const Entry& table, const std::vector<std::string_view>& known) {
  const Names keys = TRY(read_keys(table));
  for (const std::string& key : keys) {
    if (std::ranges::find(known, key) != known.end()) continue;
    return table.member(key).fault(
        fmt::format("is not a known key. The keys here are {}", fmt::join(known, ", ")));
  }
  return {};
}

Result<> check_defined(const Entry& entry, const Names& used, const Names& defined) {
  for (const std::string& name : used) {
    if (std::ranges::find(defined, name) != defined.end()) continue;
    return entry.fault(fmt::format("has {}, which is not a key of lifecycle.next", excerpt(name)));
  }
  return {};
}

Result<Names> read_statuses(const Entry& entry, const Names& defined) {
  Names names = TRY(read_strings(entry));
  TRY(check_defined(entry, names, defined));
  return names;
}

Result<Lifecycle> read_lifecycle(const Entry& table) {
  TRY(check_keys(table, {"initial", "settled", "expired", "next"}));
  const Entry next = table.member("next");
  const Names names = TRY(read_keys(next));
  const Names settled = TRY(read_statuses(table.member("settled"), names));
  const std::string initial = TRY(read_string(table.member("initial")));
  TRY(check_defined(table.member("initial"), {initial}, names));
  std::optional<std::string> expired;
  if (const Entry entry = table.member("expired"); entry.node != nullptr) {
    expired = TRY(read_string(entry));
    TRY(check_defined(entry, {*expired}, names));
  }

  std::vector<Lifecycle::Status> statuses;
  for (const std::string& name : names) {
    Names after = TRY(read_statuses(next.member(name), names));
    statuses.push_back({name, std::ranges::count(settled, name) > 0, std::move(after)});
  }
  Result<Lifecycle> lifecycle = Lifecycle::define(std::move(statuses), initial, expired);
  if (!lifecycle) return table.fault("is not valid: " + lifecycle.error().message);
  return lifecycle;
}

Result<api::Role> read_role(const Entry& entry) {
  const std::string name = TRY(read_string(entry));
  for (const api::Role role : {api::Role::kRead, api::Role::kWrite, api::Role::kAdmin}) {
    if (name == role_name(role)) return role;
  }
  return entry.fault(R"(must be "read", "write" or "admin")");
}

Result<std::vector<api::Token>> read_tokens(const Entry& list) {
  const toml::array* array = list.node->as_array();
  if (array == nullptr) return list.fault("must be written as [[tokens]], once for each");
  std::vector<api::Token> tokens;
  for (const toml::node& element : *array) {
    const Entry table{&element, list.key, element.source()};
    TRY(check_keys(table, {"name", "secret", "role"}));
    const Entry name = table.member("name");
    const Entry secret = table.member("secret");
    api::Token token;
    token.name = TRY(read_string(name));
    token.secret = TRY(read_string(secret));
    token.role = TRY(read_role(table.member("role")));
    TRY(check_name(token.name, name.source()));
    TRY(check_secret(token.secret, secret.source()));
    for (const api::Token& earlier : tokens) {
      if (earlier.name == token.name) return name.fault("is that of an earlier token");
      if (earlier.secret == token.secret) return secret.fault("is that of an earlier token");
    }
    tokens.push_back(std::move(token));
  }
  return tokens;
}

// This recurses because TOML reads an unquoted name such as sasl.username as nested tables.
Result<std::vector<kafka::Property>> read_properties(const Entry& table) {
  std::vector<kafka::Property> properties;
  const Names keys = TRY(read_keys(table));
  for (const std::string& key : keys) {
    const Entry entry = table.member(key);
    if (entry.node->is_table()) {
      std::ranges::move(TRY(read_properties(entry)), std::back_inserter(properties));
      continue;
    }
    kafka::Property& property = properties.emplace_back();
    property.name = entry.key.substr(entry.key.find('.') + 1);
    property.source = entry.source();
    if (const auto choice = entry.node->value_exact<bool>()) {
      property.value = fmt::to_string(*choice);
    } else if (const auto number = entry.node->value_exact<std::int64_t>()) {
      property.value = fmt::to_string(*number);
    } else {
      property.value = TRY(read_string(entry));
    }
  }
  return properties;
}

// The parser's message quotes the bad line, so it is not shown if that line may hold a secret.
bool may_hold_secret(const std::filesystem::path& path, std::size_t line_number) {
  std::ifstream file(path);
  std::string line;
  for (std::size_t number = 0; number < line_number; ++number) std::getline(file, line);
  return std::ranges::any_of(
      std::array{"secret", "password", "sasl", "pem", "://"},
      [&](const char* sign) { return line.find(sign) != std::string::npos; });
}

Result<toml::table> parse_toml(const std::filesystem::path& path) {
  std::error_code failure;
  if (!std::filesystem::is_regular_file(path, failure)) {
    return invalid_parameter("the configuration file",
                             fmt::format("{} cannot be read: {}", path.string(),
                                         failure ? failure.message() : "it is not a file"));
  }
  try {
    return toml::parse_file(path.string());
  } catch (const toml::parse_error& error) {
    const std::size_t line = error.source().begin.line;
    return invalid_parameter(
        fmt::format("{}:{}:", path.string(), line),
        may_hold_secret(path, line)
            ? "this line is not valid TOML; a text goes in quotes, and a key only once"
            : error.description());
  }
}

}  // namespace

Result<ConfigFile> read_config_file(const std::filesystem::path& path,
                                    std::span<const Setting> settings) {
  const Result<toml::table> document = parse_toml(path);
  if (!document) return document.error();
  const Entry root{&*document, "", document->source()};
  std::vector<std::string_view> known(settings.size());
  std::ranges::transform(settings, known.begin(), &Setting::name);
  known.insert(known.end(), {"lifecycle", "librdkafka", "tokens"});
  TRY(check_keys(root, known));

  ConfigFile file;
  for (const Setting& setting : settings) {
    const Entry entry = root.member(setting.name);
    if (entry.node == nullptr) continue;
    std::string text = TRY(read_setting(entry, setting));
    file.settings.emplace(setting.name, RawSetting{std::move(text), Origin::kFile, entry.source(),
                                                   path.parent_path()});
  }
  if (const Entry table = root.member("lifecycle"); table.node != nullptr) {
    file.lifecycle = TRY(read_lifecycle(table));
  }
  if (const Entry table = root.member("librdkafka"); table.node != nullptr) {
    file.kafka_properties = TRY(read_properties(table));
  }
  if (const Entry list = root.member("tokens"); list.node != nullptr) {
    file.tokens = TRY(read_tokens(list));
  }
  return file;
}

}  // namespace orderbase::cli
