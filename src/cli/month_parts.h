#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "base/result.h"

namespace orderbase::cli {

// A folder of gzip files, named as Spark and Hive expect: month=2025-01/part-00000.jsonl.gz. It
// appears whole or not at all.
class MonthParts {
 public:
  // `head` begins each part. The folder must be empty or missing.
  MonthParts(const std::filesystem::path& folder, std::string ending, std::string_view head);
  MonthParts(const MonthParts&) = delete;
  MonthParts& operator=(const MonthParts&) = delete;
  ~MonthParts();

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
  std::filesystem::path draft_;
  std::string ending_;
  std::string head_;
  std::map<std::string, Month> months_;
  std::size_t unwritten_bytes_ = 0;
};

}  // namespace orderbase::cli
