#pragma once

#include <string_view>

#include "backoffice/groups.h"
#include "backoffice/snapshot.h"

namespace orderbase::backoffice {

// Visits a report's groups in the order of their keys, whatever its sort and limit.
void visit_groups(const Snapshot& snapshot, const ReportQuery& query, const Groups::Visitor& visit);

std::string_view symbol_in(std::string_view key, const ReportQuery& query);

// A row with the period, the names and the symbol of such a key.
ReportRow row_named_by(std::string_view key, const ReportQuery& query);

}  // namespace orderbase::backoffice
