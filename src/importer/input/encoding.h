#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "importer/input/bytes.h"

// Converts between UTF-8 and other encodings, with ICU.
namespace orderbase::importer {

inline constexpr std::string_view kUtf8 = "UTF-8";

// Returns ICU's canonical name for the encoding, so every spelling of UTF-8 gives kUtf8.
Result<std::string> encoding_named(const std::string& name);

// Converts the stream to UTF-8. The text before an invalid byte is delivered before the error.
std::unique_ptr<Bytes> decoded(std::unique_ptr<Bytes> bytes, const std::string& encoding);

// Converts UTF-8 to the encoding, with a substitute for characters that it lacks. Only the text
// that starts a file gets the encoding's byte-order mark.
std::string encoded(std::string_view text, const std::string& encoding, bool starts_file);

}  // namespace orderbase::importer
