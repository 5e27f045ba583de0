#pragma once

#include <string>
#include <string_view>

#include "counters/queries.h"
#include "counters/writes.h"

// A member's fields as both engines store them. redis/lua/board_write.lua writes the same.
namespace orderbase::counters {

// Bytes without a zero among them, which sort as the values do: numbers, and then texts.
std::string encode_value(const FieldValue& value);

// Each field's name and value, each ended by a zero. Decoding throws MalformedBytes.
std::string encode_record(const Fields& fields);
Fields decode_record(std::string_view record);

}  // namespace orderbase::counters
