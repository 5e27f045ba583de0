#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "importer/plan/groups.h"

namespace orderbase::importer {

// Rows that share one fate. Every data row is in exactly one, and progress is counted in these.
struct Candidate {
  enum class Fate : std::uint8_t { kOrder, kSkipped, kRejected };

  Rows rows;  // never empty
  Fate fate = Fate::kOrder;
  std::string reason;    // for kRejected, starting with a line
  bool swapped = false;  // buyer and seller change places
  std::string ref;
  bool ref_is_made_up = false;
  bool shares_ref = false;  // with an order of another buyer from the same seller
};

// An order number is one order for each of its sellers, as in a marketplace's basket. Where rows
// are not items it is also one for each buyer, as in the legs of a trade. This leaves `ref` empty
// for rows without one.
std::vector<Candidate> candidates_of(Group group, const Reading& reading);

// The order's status after --status-when, given the one that its cells have.
std::string_view final_status(std::string_view status, const Rows& rows, const Reading& reading);

}  // namespace orderbase::importer
