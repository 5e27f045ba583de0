#include "importer/input/text_buffer.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/input/encoding.h"

namespace orderbase::importer {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{128} << 10;

// Searches in steps, so that a buffer with only CR line ends is not scanned to its end for an LF.
std::size_t length_of_first_line(std::string_view text) {
  constexpr std::size_t kStep = 512;
  for (std::size_t start = 0; start < text.size(); start += kStep) {
    const std::string_view step = text.substr(start, kStep);
    const std::size_t feed = step.find('\n');
    const std::size_t end = std::min(feed, step.substr(0, feed).find('\r'));
    if (end != std::string_view::npos) return start + end;
  }
  return text.size();
}

}  // namespace

Result<TextBuffer> TextBuffer::open(const Source& source, const std::string& encoding,
                                    Position from) {
  const std::uint64_t start = is_seekable(source, encoding) ? from.offset : 0;
  TextBuffer text(decoded(TRY(open_bytes(source, start)), encoding));
  text.position_.offset = start;
  while (text.position_.offset < from.offset && TRY(text.read_more())) {
    text.skip(std::min<std::uint64_t>(text.unread().size(), from.offset - text.position_.offset));
  }
  text.position_ = from;
  return text;
}

Result<bool> TextBuffer::read_more() {
  if (start_ > 0) std::ranges::copy(unread(), buffer_.begin());
  end_ -= std::exchange(start_, 0);
  if (buffer_.size() < end_ + kChunkBytes) buffer_.resize(end_ + 2 * kChunkBytes);
  const Result<std::size_t> size = bytes_->read({&buffer_[end_], kChunkBytes});
  if (!size) {
    const auto lines = static_cast<std::uint64_t>(std::ranges::count(unread(), '\n'));
    return error_at(position_.line + lines, size.error().message);
  }
  end_ += *size;
  return *size > 0;
}

void TextBuffer::skip(std::size_t bytes) {
  position_.line += static_cast<std::uint64_t>(std::ranges::count(unread().substr(0, bytes), '\n'));
  position_.offset += bytes;
  start_ += bytes;
}

Result<Line> TextBuffer::next_line() {
  const std::size_t length = TRY(buffer_line());
  const std::string_view rest = unread().substr(length);
  Line line{position_, unread().substr(0, length),
            rest.substr(0, rest.starts_with("\r\n") ? 2 : 1)};
  start_ += length + line.end.size();
  position_ = {position_.offset + length + line.end.size(), position_.line + 1};

  if (line.text.starts_with(kByteOrderMark)) line.text.remove_prefix(kByteOrderMark.size());
  TRY(check_text(line.text, line.start.line));
  return line;
}

// Reads until the buffer holds a line and its whole end. Returns the line's length.
Result<std::size_t> TextBuffer::buffer_line() {
  std::size_t length = 0;
  while (true) {
    length += length_of_first_line(unread().substr(length));
    if (length > kMaxRowBytes) {
      return error_at(position_.line,
                      fmt::format("a line is limited to {} MiB", kMaxRowBytes >> 20));
    }
    const std::string_view rest = unread().substr(length);
    if ((!rest.empty() && rest != "\r") || !TRY(read_more())) return length;
  }
}

bool is_seekable(const Source& source, const std::string& encoding) {
  return source.compression == Compression::kPlain && encoding == kUtf8;
}

Result<> check_text(std::string_view text, std::uint64_t line) {
  if (is_utf8(text) && text.find('\0') == std::string_view::npos) return {};
  return error_at(line,
                  "this is not UTF-8 text. Give the file's encoding with --encoding, such as gbk, "
                  "windows-1252 or utf-16");
}

Error error_at(std::uint64_t line, std::string_view problem) {
  return {ErrorCode::kInvalidParameter, fmt::format("line {}: {}", line, problem)};
}

}  // namespace orderbase::importer
