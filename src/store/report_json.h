#pragma once

#include <string_view>

#include "base/result.h"
#include "json/writer.h"
#include "store/queries.h"

// The reports of Maintenance, as a server sends them and the commands print them.
namespace orderbase {

// {"orders", "differences", "repaired", "examples": [{"what", "party", "description"}],
//  "totals": [{"symbol", "orders", "amount", "settled"}]}
void write_report(json::Writer& out, const VerifyReport& report);
// {"orders"}
void write_report(json::Writer& out, const RebuildReport& report);

Result<VerifyReport> parse_verify_report(std::string_view text);
Result<RebuildReport> parse_rebuild_report(std::string_view text);

}  // namespace orderbase
