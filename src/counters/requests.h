#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "counters/queries.h"
#include "counters/writes.h"

// Parses request bodies, and checks every limit that does not depend on stored data.
namespace orderbase::counters {

Result<AddIncrements> parse_increments(std::string_view body);
Result<ChangeMembers> parse_member_changes(std::string_view board, std::string_view body);
Result<SnapshotRequest> parse_snapshot(std::string_view body);

// Reads the parameters `by` and `order`. By default a field sorts descending, and names ascending.
Result<Sorting> parse_sorting(std::optional<std::string_view> by,
                              std::optional<std::string_view> order);

}  // namespace orderbase::counters
