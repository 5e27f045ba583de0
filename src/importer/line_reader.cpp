#include "importer/line_reader.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"

namespace orderbase::importer {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{256} << 10;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::size_t length_of_first_line(std::string_view text) {
  const auto* end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  return static_cast<std::size_t>(end - text.begin());
}

}  // namespace

Error error_at(std::uint64_t line, std::string_view problem) {
  return {ErrorCode::kInvalidParameter, fmt::format("line {}: {}", line, problem)};
}

Result<Line> LineReader::next() {
  ++number_;
  const std::size_t length = TRY(buffer_line());
  const std::string_view rest = unread().substr(length);
  Line line{unread().substr(0, length), rest.substr(0, rest.starts_with("\r\n") ? 2 : 1)};
  position_ += length + line.end.size();

  if (number_ == 1 && line.text.starts_with(kByteOrderMark)) {
    line.text.remove_prefix(kByteOrderMark.size());
  }
  if (!is_utf8(line.text) || line.text.find('\0') != std::string_view::npos) {
    return error_at(number_,
                    "this is not UTF-8 text. Save the file as \"CSV UTF-8\", convert it with "
                    "iconv, or unpack it if it is compressed");
  }
  return line;
}

// Reads until the buffer holds a line and the two bytes that may end it. Returns its length.
Result<std::size_t> LineReader::buffer_line() {
  while (true) {
    const std::size_t length = length_of_first_line(unread());
    if (length > max_line_bytes_) {
      return error_at(number_, fmt::format("a line is limited to {} MiB", max_line_bytes_ >> 20));
    }
    if (length + 2 <= unread().size() || input_->eof()) return length;
    TRY(read_more());
  }
}

Result<> LineReader::read_more() {
  buffer_.erase(0, std::exchange(position_, 0));
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + kChunkBytes);
  input_->read(&buffer_[kept], kChunkBytes);
  buffer_.resize(kept + static_cast<std::size_t>(input_->gcount()));
  if (input_->fail() && !input_->eof()) return error_at(number_, "the file could not be read");
  return {};
}

}  // namespace orderbase::importer
