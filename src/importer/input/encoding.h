#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "importer/input/bytes.h"

// Other encodings than UTF-8, by ICU.
namespace orderbase::importer {

inline constexpr std::string_view kUtf8 = "UTF-8";

// ICU's name for the encoding, which is kUtf8 however that was spelled.
Result<std::string> encoding_named(const std::string& name);

// The bytes as UTF-8. What precedes an invalid byte is delivered before the error.
std::unique_ptr<Bytes> decoded(std::unique_ptr<Bytes> bytes, const std::string& encoding);

// UTF-8 in another encoding, with a substitute for what that lacks. Only a text that starts a file
// gets a byte-order mark, if the encoding has one.
std::string encoded(std::string_view text, const std::string& encoding, bool starts_file);

}  // namespace orderbase::importer
