#pragma once

#include <string>
#include <string_view>

#include "counters/queries.h"
#include "counters/writes.h"

// A member's fields as both engines store them. redis/lua/board_write.lua writes the same.
namespace orderbase::counters {

// The encoding has no zero byte, and sorts as the values do, with numbers before texts.
std::string encode_value(const FieldValue& value);

// A record is each field's name and value, each ended by a zero byte. Decoding throws
// MalformedBytes.
std::string encode_record(const Fields& fields);
Fields decode_record(std::string_view record);

}  // namespace orderbase::counters
