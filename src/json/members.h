#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "json/value.h"

// Required members of the objects that Orderbase itself wrote. Errors name the key.
namespace orderbase::json {

Result<Value> member(Value object, std::string_view key);
Result<std::string> text_member(Value object, std::string_view key);
// A whole number, in quotes or not.
Result<std::uint64_t> count_member(Value object, std::string_view key);

}  // namespace orderbase::json
