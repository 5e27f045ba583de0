#include "cli/arguments.h"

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

}  // namespace orderbase::cli
