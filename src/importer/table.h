#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string_view>

#include "base/result.h"
#include "importer/csv_reader.h"

namespace orderbase::importer {

// A rejects file has these in front of its source's columns.
inline constexpr std::array<std::string_view, 2> kRejectColumns{"rejected_line", "rejected_reason"};

// A file as a header and rows. Cells lose their padding and empty rows are passed over. A rejects
// file reads as its source did: without kRejectColumns.
class Table {
 public:
  static Result<Table> open(const std::filesystem::path& file, std::optional<char> delimiter);

  const Record& header() const { return header_; }
  char delimiter() const { return reader_.delimiter(); }

  // Nothing at the end. A row may have more or fewer cells than the header.
  Result<std::optional<Record>> next_row();

 private:
  explicit Table(CsvReader reader) : reader_(std::move(reader)) {}

  CsvReader reader_;
  Record header_;
  bool is_rejects_file_ = false;
};

}  // namespace orderbase::importer
