#include "importer/rows/json_texts.h"

#include <algorithm>

#include <fmt/format.h>

#include "importer/values/cells.h"

namespace orderbase::importer {
namespace {

constexpr std::string_view kWhiteSpace = " \t\r\n";
// The members under which APIs commonly return a list.
constexpr std::string_view kListNames = "orders trades transactions data results records rows list";

// Tracks the depth of brackets and strings, one character at a time.
class Nesting {
 public:
  explicit Nesting(int depth = 0) : depth_(depth) {}

  void step(char c) {
    if (escaped_) {
      escaped_ = false;
    } else if (in_string_) {
      escaped_ = c == '\\';
      in_string_ = c != '"';
    } else {
      in_string_ = c == '"';
      depth_ += static_cast<int>(c == '{' || c == '[') - static_cast<int>(c == '}' || c == ']');
    }
  }

  bool is_at(int depth) const { return depth_ == depth && !in_string_; }

 private:
  int depth_;
  bool in_string_ = false;
  bool escaped_ = false;
};

std::string_view after_space(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return text.substr(std::min(text.size(), text.find_first_not_of(kWhiteSpace)));
}

// Returns false at the end of the text.
Result<bool> skip_space(TextBuffer& text) {
  while (true) {
    text.skip(text.unread().size() - after_space(text.unread()).size());
    if (!text.unread().empty()) return true;
    if (!TRY(text.read_more())) return false;
  }
}

// Returns the length of the next value, or of the rest of a value that is already open to `depth`.
Result<std::size_t> measure_value(TextBuffer& text, int depth) {
  Nesting nesting(depth);
  for (std::size_t length = 0; length <= kMaxRowBytes; ++length) {
    if (length == text.unread().size() && !TRY(text.read_more())) {
      if (nesting.is_at(0)) return length;
      return error_at(text.position().line,
                      "a bracket or a quote in the JSON that starts here is never closed");
    }
    const char c = text.unread()[length];
    if (length > 0 && nesting.is_at(0) && (c == ',' || c == ']' || c == '\n')) return length;
    nesting.step(c);
    if (nesting.is_at(0) && (c == '}' || c == ']')) return length + 1;
  }
  return error_at(text.position().line,
                  fmt::format("the JSON that starts here is not closed within {} MiB, the limit of "
                              "a row",
                              kMaxRowBytes >> 20));
}

bool is_whole_object(std::string_view line) {
  Nesting nesting;
  for (const char c : line) nesting.step(c);
  return line.starts_with('{') && after_space(line.substr(1)).starts_with('"') &&
         trimmed(line).ends_with('}') && nesting.is_at(0);
}

// One whole object on a line after the first is enough, because the other lines may be broken.
bool has_objects_on_lines(std::string_view text) {
  constexpr std::size_t kLines = 4;
  for (std::size_t line = 0; line < kLines && !text.empty(); ++line) {
    const std::string_view first = text.substr(0, text.find_first_of("\r\n"));
    if (line == 0 && trimmed(first) == "{") return false;
    if (line > 0 && is_whole_object(first)) return true;
    if (trimmed(first).ends_with('[')) return false;
    text.remove_prefix(std::min(text.size(), text.find_first_not_of("\r\n", first.size())));
  }
  return false;
}

// If the first object wraps a list of orders, returns the length up to and including its bracket.
std::optional<std::size_t> length_of_envelope(std::string_view text) {
  Nesting nesting;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '[' && nesting.is_at(1)) {
      std::string_view name = text.substr(0, text.rfind('"', i));
      name.remove_prefix(name.rfind('"') + 1);
      const std::string_view inside = after_space(text.substr(i + 1));
      if (is_among(name, kListNames) && (inside.starts_with('{') || name == "orders")) return i + 1;
    }
    nesting.step(text[i]);
    if (nesting.is_at(0)) break;
  }
  return std::nullopt;
}

}  // namespace

Result<bool> starts_like_json(TextBuffer& text) {
  constexpr std::size_t kEnough = 4096;
  while (text.unread().size() < kEnough && TRY(text.read_more())) {
  }
  const std::string_view start = after_space(text.unread());
  const std::string_view second = after_space(start.substr(start.empty() ? 0 : 1)).substr(0, 1);
  return (start.starts_with('{') && (second == "\"" || second == "}")) ||
         (start.starts_with('[') && (second == "{" || second == "]")) ||
         has_objects_on_lines(start);
}

Result<Syntax> enter_json(TextBuffer& text) {
  while (text.unread().size() < 2 * kMaxRowBytes && TRY(text.read_more())) {
  }
  TRY(skip_space(text));
  const std::string_view start = text.unread();
  if (start.starts_with('[')) {
    text.skip(1);
    return Syntax::kJsonArray;
  }
  if (has_objects_on_lines(start)) return Syntax::kJsonLines;
  if (const std::optional<std::size_t> length = length_of_envelope(start)) {
    text.skip(*length);
    return Syntax::kJsonEnvelope;
  }
  return Syntax::kJsonValues;
}

Result<std::optional<Row>> JsonTexts::next() {
  if (syntax_ == Syntax::kJsonLines) return next_line();
  ended_ = ended_ || !TRY(skip_to_a_value());
  if (ended_) return std::nullopt;
  const std::size_t length = TRY(measure_value(text_, 0));
  Row row{.start = text_.position(), .text = std::string(text_.unread().substr(0, length))};
  TRY(check_text(row.text, row.line()));
  text_.skip(length);
  return row;
}

Result<std::optional<Row>> JsonTexts::next_line() {
  while (true) {
    const Line line = TRY(text_.next_line());
    if (!trimmed(line.text).empty())
      return Row{.start = line.start, .text = std::string(line.text)};
    if (line.end.empty()) return std::nullopt;
  }
}

Result<bool> JsonTexts::skip_to_a_value() {
  const bool in_array = syntax_ != Syntax::kJsonValues;
  while (TRY(skip_space(text_))) {
    const char next = text_.unread().front();
    if (next != ',' && (next != ']' || !in_array)) return true;
    text_.skip(1);
    if (next == ']' && !TRY(leave_array())) return false;
  }
  if (!in_array) return false;
  return error_at(text_.position().line, "the file is cut off: its array is never closed");
}

// Returns whether another array follows, as when an API's pages were saved one after another.
Result<bool> JsonTexts::leave_array() {
  if (syntax_ == Syntax::kJsonEnvelope) {
    const std::size_t length = TRY(measure_value(text_, 1));
    if (length_of_envelope(fmt::format("{{{}", text_.unread().substr(0, length)))) {
      return error_at(text_.position().line,
                      "a second list follows. Save each in a file of its own");
    }
    text_.skip(length);
  }
  if (!TRY(skip_space(text_))) return false;
  if (syntax_ == Syntax::kJsonArray && text_.unread().starts_with('[')) {
    text_.skip(1);
    return true;
  }
  return error_at(text_.position().line, "there is more text here, after the end of the JSON");
}

}  // namespace orderbase::importer
