#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/result.h"

namespace orderbase {

// A file that appears whole or not at all, so that a failure neither leaves a part that looks
// complete nor spoils the file that was there. "-" is standard output.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  bool is_standard_output() const { return path_ == "-"; }

  Result<> write(std::string_view text);
  Result<> finish();

 private:
  Result<> open();
  Error failure() const;

  std::string path_;
  std::filesystem::path target_;  // where the path leads, if it is a link
  std::filesystem::path draft_;   // empty for a pipe or a device, which is written directly
  int descriptor_ = -1;
};

// Makes the names in a folder survive a power cut.
Result<> sync_folder(const std::filesystem::path& folder);

}  // namespace orderbase
