#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>

#include "base/result.h"
#include "importer/groups.h"
#include "importer/table.h"

namespace orderbase::importer {

// The source's header and rejected rows as they were, each after its line and the reason. Table
// reads it back as it read the source.
class RejectsFile {
 public:
  // Replaces `path`.
  static Result<RejectsFile> create(const std::filesystem::path& path, const Table& source);

  void add(const Rows& rows, std::string_view reason);
  // Reports any write that has failed.
  Result<> flush();

 private:
  RejectsFile(const std::filesystem::path& path, char delimiter)
      : path_(path), out_(path, std::ios::binary), delimiter_(delimiter) {}

  void write(std::string_view line, std::string_view reason, const Record& record);

  std::filesystem::path path_;
  std::ofstream out_;
  char delimiter_;
};

}  // namespace orderbase::importer
