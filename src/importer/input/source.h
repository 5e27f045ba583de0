#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "importer/input/temporary_file.h"

namespace orderbase::importer {

inline constexpr std::size_t kMaxSources = 100'000;

enum class Packing : std::uint8_t { kPlain, kGzip, kZstdOrXz, kZip };

// One text to import, which can be read any number of times.
struct Source {
  std::string name;  // UTF-8, for people: "2024/may.csv", "all.zip:may.csv" or "standard input"
  std::filesystem::path path;
  Packing packing = Packing::kPlain;
  std::size_t member = 0;     // its place among the entries of a zip file
  bool is_in_folder = false;  // it was found there, and not named by the user
  std::uint64_t file_bytes = 0;
  std::filesystem::file_time_type modified;
  std::shared_ptr<File> spool;  // holds what came through a pipe

  // Refuses a file that has been written to since it was found.
  Result<> check_unchanged() const;
};

struct Sources {
  std::vector<Source> found;
  std::vector<std::string> left_out;  // in a folder or a zip file, and not named like data
};

// Each name is a file, a folder, or "-" for standard input. The order is the same everywhere.
Result<Sources> find_sources(std::span<const std::string> names);

}  // namespace orderbase::importer
