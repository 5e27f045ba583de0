#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "importer/fold/groups.h"

namespace orderbase::importer {

// Rows that are imported as one order, or are skipped or rejected together. Every data row is in
// exactly one row set, and a task's progress is counted in row sets.
struct RowSet {
  enum class Action : std::uint8_t { kImport, kSkip, kReject };

  Rows rows;  // never empty
  Action action = Action::kImport;
  std::string reason;    // for kReject, starting with a line
  bool swapped = false;  // buyer and seller change places
  std::string ref;
  bool ref_is_made_up = false;
  bool shares_ref = false;  // with an order of another buyer from the same seller
};

// Splits a group into one order for each seller, as in a marketplace's basket. If rows are not
// items, it also splits by buyer, as in the legs of a trade. `ref` stays empty for rows without an
// order number.
std::vector<RowSet> row_sets_of(Group group, const ReadSpec& spec);

// Applies --status-when to the status that the order's cells give.
std::string_view final_status(std::string_view status, const Rows& rows, const ReadSpec& spec);

}  // namespace orderbase::importer
