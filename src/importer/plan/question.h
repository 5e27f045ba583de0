#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "importer/plan/choices.h"

namespace orderbase::importer {

// Something in a file that contradicts how it would be read, and the options that settle it.
struct Question {
  std::string reason;              // names the column
  std::vector<Option> suggested;   // none if only the user can tell them
  std::vector<Option> unchanged;   // to read the file as it is mapped
  std::optional<Field> unset;      // the suggestion takes the place of its --set
  std::string party;               // whose balance shows the difference, where totals do not
  std::vector<std::size_t> files;  // of the plan: its own, or those that contradict each other
};

using Questions = std::vector<Question>;

}  // namespace orderbase::importer
