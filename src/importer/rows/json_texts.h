#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "base/result.h"
#include "importer/input/text_buffer.h"
#include "importer/rows/layout.h"
#include "importer/rows/row.h"

namespace orderbase::importer {

// Whether the text opens an object or an array of objects. It reads ahead, but consumes nothing.
Result<bool> starts_like_json(TextBuffer& text);

// Detects the syntax from the start of the text, and skips to the first row.
Result<Syntax> enter_json(TextBuffer& text);

// Cuts a JSON file into the texts of its rows without parsing them, so that an invalid row does not
// affect the others.
class JsonTexts {
 public:
  JsonTexts(TextBuffer text, Syntax syntax) : text_(std::move(text)), syntax_(syntax) {}

  // Returns a row with only its start and its text set, or nothing at the end.
  Result<std::optional<Row>> next();

 private:
  Result<std::optional<Row>> next_line();
  Result<bool> skip_to_a_value();
  Result<bool> leave_array();

  TextBuffer text_;
  Syntax syntax_;
  bool ended_ = false;
};

}  // namespace orderbase::importer
