#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// This folder formats what the commands print and write. It runs on the command's own thread and
// keeps no state that a crash could lose.
//
// Names and details come from other people, so all text for a terminal has its control characters
// escaped.
namespace orderbase::cli {

enum class Exit : std::uint8_t {
  kDone = 0,
  kFailed = 1,
  kWrongUsage = 2,
  kFoundFaults = 3,  // finished, with rejected rows or differences
};

// Spells out control characters and bidirectional overrides, as in \u001b.
std::string escape_controls(std::string_view text);

// Prints one line on standard error, with controls escaped and passwords removed.
void print_error(std::string_view message);

// Returns an error if standard output could not be written, as on a full disk.
Result<> flush_output();

// Aligns cells in columns, and escapes their control characters.
class TextTable {
 public:
  // Columns are numbered from 0.
  explicit TextTable(std::vector<std::size_t> right_aligned = {})
      : right_aligned_(std::move(right_aligned)) {}

  void add(std::vector<std::string> row);
  std::string to_string() const;

 private:
  std::vector<std::size_t> right_aligned_;
  std::vector<std::size_t> widths_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace orderbase::cli
