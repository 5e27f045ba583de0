#pragma once

#include <span>
#include <string>
#include <string_view>

// Operations on the text of JSON objects. The input must be valid; empty text is an empty object.
namespace orderbase::json {

// Applies a merge patch (RFC 7386). Members keep their order. The patch "null" removes them all,
// and a result without members is empty text.
std::string merge_patch(std::string_view target, std::string_view patch);

// The object with only the members that have one of these keys.
std::string keep_members(std::string_view object, std::span<const std::string> keys);

// The text with every object's members sorted, so that equal objects give equal text.
std::string canonical(std::string_view object);

}  // namespace orderbase::json
