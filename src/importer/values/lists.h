#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "orders/command.h"

// Parses the cells that hold an order's legs and its tags.
namespace orderbase::importer {

struct WrittenLegs {
  std::vector<LegRequest> legs;
  bool keeps_settled = false;  // a leg that is not refundable says that it has settled
};

// Reads the legs of a create, or those of a reply or a CSV export, which also have `settled`.
Result<WrittenLegs> legs_in(std::string_view cell);

// Reads a JSON array, or names between commas, semicolons, bars or line ends. Those may be in
// brackets and quotes, as Python and PostgreSQL write a list. A repeated name counts once.
Result<std::vector<std::string>> tags_in(std::string_view cell);

}  // namespace orderbase::importer
