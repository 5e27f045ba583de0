#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "counters/queries.h"
#include "counters/writes.h"

// The bodies of requests, checked against every limit that does not depend on what is stored.
namespace orderbase::counters {

Result<AddIncrements> parse_increments(std::string_view body);
Result<ChangeMembers> parse_member_changes(std::string_view board, std::string_view body);
Result<SnapshotRequest> parse_snapshot(std::string_view body);

// From the parameters `by` and `order`. A field sorts from the greatest, and names from the least.
Result<Sorting> parse_sorting(std::optional<std::string_view> by,
                              std::optional<std::string_view> order);

}  // namespace orderbase::counters
