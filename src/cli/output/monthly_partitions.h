#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "base/result.h"

namespace orderbase::cli {

// Writes a folder of gzip files, named as Spark and Hive expect: month=2025-01/part-00000.jsonl.gz.
// It writes to a temporary folder and renames that at the end, so the result is complete or absent.
class MonthlyPartitions {
 public:
  // `head` is written at the start of each part. The folder must be empty or missing.
  MonthlyPartitions(const std::filesystem::path& folder, std::string ending, std::string_view head);
  MonthlyPartitions(const MonthlyPartitions&) = delete;
  MonthlyPartitions& operator=(const MonthlyPartitions&) = delete;
  ~MonthlyPartitions();

  Result<> begin();
  Result<> add(const std::string& month, std::string_view lines);
  Result<> finish();

 private:
  struct Month {
    std::string unwritten;
    std::uint64_t part = 0;
    std::uint64_t part_bytes = 0;  // before compression
  };

  Result<> write(const std::string& name, Month& month);
  Result<> write_all();
  Error failure(std::error_code cause) const;

  std::filesystem::path folder_;
  std::filesystem::path temp_folder_;
  std::string ending_;
  std::string head_;
  std::map<std::string, Month> months_;
  std::size_t unwritten_bytes_ = 0;
};

}  // namespace orderbase::cli
