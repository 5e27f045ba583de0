#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// Text for a terminal. Names and details are other people's text, and must not act as commands.
namespace orderbase::cli {

// With control characters, and those that reorder text, spelled out as \u001b.
std::string harmless(std::string_view text);

// One harmless line on standard error.
void print_error(std::string_view message);

// Reports output that was lost, as on a full disk.
Result<> flush_output();

// Harmless cells in aligned columns.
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
