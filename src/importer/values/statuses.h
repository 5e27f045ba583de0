#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "orders/lifecycle.h"

namespace orderbase::importer {

// Turns a file's statuses into the store's.
class Statuses {
 public:
  using Translations = std::map<std::string, std::string, std::less<>>;  // theirs to ours

  // Refuses a translation into a status that is not defined.
  static Result<Statuses> define(Lifecycle lifecycle, const Translations& given);

  // Tries the user's translations, then the store's statuses in any case, and then the synonyms
  // that can mean only one status.
  std::optional<std::string_view> find(std::string_view theirs) const;
  // Like find(), with an error that names the option to give.
  Result<std::string_view> translate(std::string_view theirs) const;

  const std::vector<std::string>& defined() const { return defined_; }
  const Lifecycle& lifecycle() const { return lifecycle_; }

 private:
  Lifecycle lifecycle_;
  std::vector<std::string> defined_;
  Translations exact_;
  Translations in_lower_case_;
};

}  // namespace orderbase::importer
