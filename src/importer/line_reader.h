#pragma once

#include <cstddef>
#include <cstdint>
#include <istream>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

namespace orderbase::importer {

struct Line {
  std::string_view text;
  std::string_view end;  // LF, CR LF or CR; empty where the input ends without one

  bool is_end_of_input() const { return text.empty() && end.empty(); }
};

// Splits bytes into lines of UTF-8, without a leading byte-order mark.
class LineReader {
 public:
  LineReader(std::unique_ptr<std::istream> input, std::size_t max_line_bytes)
      : input_(std::move(input)), max_line_bytes_(max_line_bytes) {}

  // The line is valid until the next call. Errors give its number.
  Result<Line> next();

  // Of the line read last, from 1.
  std::uint64_t number() const { return number_; }

 private:
  Result<std::size_t> buffer_line();
  Result<> read_more();
  std::string_view unread() const { return std::string_view(buffer_).substr(position_); }

  std::unique_ptr<std::istream> input_;
  std::size_t max_line_bytes_;
  std::string buffer_;
  std::size_t position_ = 0;
  std::uint64_t number_ = 0;
};

// What is wrong with a file at one of its lines.
Error error_at(std::uint64_t line, std::string_view problem);

}  // namespace orderbase::importer
