#include "cli/config/flags.h"

#include <algorithm>
#include <string>

#include <fmt/format.h>

#include "base/text.h"

namespace orderbase::cli {

void Arguments::set(std::string_view flag, std::vector<std::string> values) {
  if (!values.empty()) values_.emplace(flag, std::move(values));
}

std::optional<std::string> Arguments::text(std::string_view flag) const {
  const auto found = values_.find(flag);
  if (found == values_.end()) return std::nullopt;
  return found->second.front();
}

std::vector<std::string> Arguments::all(std::string_view flag) const {
  const auto found = values_.find(flag);
  if (found == values_.end()) return {};
  return found->second;
}

Result<std::uint64_t> Arguments::number(std::string_view flag, Range range,
                                        std::uint64_t if_absent) const {
  const std::optional<std::string> given = text(flag);
  if (!given) return if_absent;
  const std::optional<std::uint64_t> value = parse_unsigned(*given);
  if (value && *value >= range.least && *value <= range.most) return *value;
  return invalid_parameter(flag, fmt::format("must be a whole number from {} to {}, not {}",
                                             range.least, range.most, excerpt(*given)));
}

std::vector<Flag> joined(std::span<const Flag> first, std::initializer_list<Flag> others) {
  std::vector<Flag> flags(first.begin(), first.end());
  flags.insert(flags.end(), others);
  return flags;
}

std::vector<net::Parameter> query_parameters(std::span<const Flag> flags,
                                             const Arguments& arguments) {
  std::vector<net::Parameter> parameters;
  for (const Flag& flag : flags) {
    std::string name(flag.name.substr(2));
    std::ranges::replace(name, '-', '_');
    for (const std::string& value : arguments.all(flag.name))
      parameters.push_back({name, flag.value.empty() ? "true" : value});
  }
  return parameters;
}

}  // namespace orderbase::cli
