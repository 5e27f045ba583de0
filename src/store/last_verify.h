#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "store/meta.h"
#include "store/queries.h"

// The outcome of a store's latest verify, kept in its Meta for the console.
namespace orderbase {

// A failure is only logged, because the report matters more than its record.
void remember_verify(Meta& meta, const VerifyReport& report);

// {"format", "at", "orders", "differences"}
Result<std::optional<std::string>> last_verify_json(Meta& meta);

}  // namespace orderbase
