#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "json/value.h"
#include "json/writer.h"
#include "orders/policy.h"

// The JSON of rules and of closed books, for requests, replies and the stores.
namespace orderbase {

// The body of `PUT /v1/rules/{name}`. Policy::with() checks the values.
Result<Rule> parse_rule(std::string name, std::string_view body);
// Writes "name" and the fields that the rule gives.
void write_rule(json::Writer& out, const Rule& rule);
// Reads what write_rule() wrote.
Result<Rule> read_rule(json::Value object);

// The body of `PUT /v1/books`: {"closed_before": time or null, "reopen"}. A date means the start of
// that day in `zone`.
Result<CloseBooks> parse_books(std::string_view body, const TimeZone& zone);
// Writes {"closed_before": time or null}.
void write_books(json::Writer& out, const Policy& policy);

// The stored form: JSON of under 6 MiB, with a format. A newer one is refused with kUnsupported.
std::string encode_policy(const Policy& policy);
Result<Policy> decode_policy(std::string_view text);

}  // namespace orderbase
