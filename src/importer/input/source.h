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

// This folder finds the files to import, decompresses them and decodes them into UTF-8.
//
// A Source is immutable, and each thread opens its own stream on it. Only unlinked temporary files
// are written, so a crash loses nothing but the copy of standard input.
namespace orderbase::importer {

inline constexpr std::size_t kMaxSources = 100'000;

enum class Compression : std::uint8_t { kPlain, kGzip, kZstdOrXz, kZip };

// One file or zip member to import. It can be read any number of times.
struct Source {
  std::string name;  // UTF-8, for people: "2024/may.csv", "all.zip:may.csv" or "standard input"
  std::filesystem::path path;
  Compression compression = Compression::kPlain;
  std::size_t member = 0;     // its index among the entries of a zip file
  bool is_in_folder = false;  // found in a folder, and not named by the user
  std::uint64_t file_bytes = 0;
  std::filesystem::file_time_type modified;
  std::shared_ptr<File> spool;  // the copy of a pipe's bytes

  // Refuses a file that has been written to since it was found.
  Result<> check_unchanged() const;
};

struct Sources {
  std::vector<Source> found;
  std::vector<std::string> left_out;  // files in a folder or zip that are not named like data
};

// Each name is a file, a folder, or "-" for standard input. The sources come in the same order on
// every machine.
Result<Sources> find_sources(std::span<const std::string> names);

}  // namespace orderbase::importer
