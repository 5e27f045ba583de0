#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "importer/input/bytes.h"

namespace orderbase::importer {

inline constexpr std::size_t kMaxRowBytes = std::size_t{5} << 20;

// A position in a source's text, after decompression and conversion to UTF-8.
struct Position {
  std::uint64_t offset = 0;
  std::uint64_t line = 1;
};

struct Line {
  Position start;
  std::string_view text;
  std::string_view end;  // LF, CR LF or CR; empty where the text ends without one
};

// Buffers a source's text for sequential reading. Its errors name the line.
class TextBuffer {
 public:
  static Result<TextBuffer> open(const Source& source, const std::string& encoding, Position from);

  Position position() const { return position_; }
  // The view is valid until the next read.
  std::string_view unread() const {
    return std::string_view(buffer_).substr(start_, end_ - start_);
  }
  // Extends unread(). Returns false at the end of the text.
  Result<bool> read_more();
  void skip(std::size_t bytes);

  // Drops a leading byte-order mark, which concatenated files may have on any line. The line is
  // valid until the next read.
  Result<Line> next_line();

 private:
  explicit TextBuffer(std::unique_ptr<Bytes> bytes) : bytes_(std::move(bytes)) {}

  Result<std::size_t> buffer_line();

  std::unique_ptr<Bytes> bytes_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  Position position_;
};

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Whether reading can start anywhere without reading what comes before.
bool is_seekable(const Source& source, const std::string& encoding);

// Refuses what is not UTF-8.
Result<> check_text(std::string_view text, std::uint64_t line);

// Makes an error that starts with "line N: ".
Error error_at(std::uint64_t line, std::string_view problem);

}  // namespace orderbase::importer
