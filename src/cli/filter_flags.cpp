#include "cli/filter_flags.h"

#include <algorithm>
#include <string>

namespace orderbase::cli {

std::vector<Flag> joined(std::span<const Flag> first, std::initializer_list<Flag> others) {
  std::vector<Flag> flags(first.begin(), first.end());
  flags.insert(flags.end(), others);
  return flags;
}

std::vector<http::Parameter> parameters_of(std::span<const Flag> flags,
                                           const Arguments& arguments) {
  std::vector<http::Parameter> parameters;
  for (const Flag& flag : flags) {
    std::string name(flag.name.substr(2));
    std::ranges::replace(name, '-', '_');
    for (const std::string& value : arguments.all(flag.name))
      parameters.push_back({name, flag.value.empty() ? "true" : value});
  }
  return parameters;
}

}  // namespace orderbase::cli
